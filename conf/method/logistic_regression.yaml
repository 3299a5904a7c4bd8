_target_: sklearn.pipeline.Pipeline
label: Logistic regression
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.linear_model.LogisticRegression, C: 1.0, max_iter: 1000}]
tune:
  steps.1.1.C: [0.01, 0.1, 1.0, 10.0, 100.0]
search:
  steps.1.1.C: {low: 0.001, high: 1000.0, log: true}

_target_: sklearn.pipeline.Pipeline
label: Gaussian naive Bayes
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.naive_bayes.GaussianNB, var_smoothing: 1.0e-9}]
tune:
  steps.1.1.var_smoothing: [1.0e-9, 0.001, 0.1, 1.0]
search:
  steps.1.1.var_smoothing: {low: 1.0e-9, high: 1.0, log: true}

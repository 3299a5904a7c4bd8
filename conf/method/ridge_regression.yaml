_target_: sklearn.pipeline.Pipeline
label: Ridge regression
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.linear_model.Ridge, alpha: 1.0}]
tune:
  steps.1.1.alpha: [0.01, 1.0, 10.0, 100.0]
search:
  steps.1.1.alpha: {low: 0.001, high: 1000.0, log: true}

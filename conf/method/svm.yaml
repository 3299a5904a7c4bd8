# RBF kernel on standardised columns. The target is standardised too, which sets the scale of C and epsilon.
_target_: sklearn.compose.TransformedTargetRegressor
label: SVM
mark: library
transformer:
  _target_: sklearn.preprocessing.StandardScaler
regressor:
  _target_: sklearn.pipeline.Pipeline
  steps:
    - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
    - [model, {_target_: sklearn.svm.SVR, C: 1.0, gamma: scale, epsilon: 0.1}]
tune:
  regressor.steps.1.1.C: [1.0, 5.0, 25.0]
  regressor.steps.1.1.gamma: [0.003, 0.03, 0.3]
search:
  regressor.steps.1.1.C: {low: 0.1, high: 100.0, log: true}
  regressor.steps.1.1.gamma: {low: 0.0001, high: 1.0, log: true}

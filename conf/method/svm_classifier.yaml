# RBF kernel on standardised columns.
_target_: sklearn.pipeline.Pipeline
label: SVM
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.svm.SVC, C: 1.0, gamma: scale}]
tune:
  steps.1.1.C: [1.0, 10.0, 100.0]
  steps.1.1.gamma: [0.003, 0.03, 0.3]
search:
  steps.1.1.C: {low: 0.1, high: 1000.0, log: true}
  steps.1.1.gamma: {low: 0.0001, high: 1.0, log: true}

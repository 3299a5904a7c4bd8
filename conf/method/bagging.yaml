# Fully grown CARTs on bootstrap samples.
_target_: sklearn.ensemble.BaggingRegressor
label: Bagging
mark: library
n_estimators: 50
max_samples: 1.0
n_jobs: 1
search:
  n_estimators: {low: 10, high: 200, log: true}
  max_samples: {low: 0.2, high: 1.0}

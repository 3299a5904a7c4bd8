# scikit-learn's defaults.
_target_: sklearn.ensemble.GradientBoostingRegressor
label: Gradient boosting
mark: library
n_estimators: 100
learning_rate: 0.1
max_depth: 3
subsample: 1.0
search:
  learning_rate: {low: 0.01, high: 1.0, log: true}
  max_depth: {low: 1, high: 8}
  subsample: {low: 0.4, high: 1.0}

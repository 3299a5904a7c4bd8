# M5P sizes itself by pruning, in a composite too.
_target_: leaffit.BoostedRegressor
label: Composite, M5P
mark: stated
loss: squared_error
n_estimators: 10
learning_rate: 0.4
subsample: 1.0
update: gradient
random_state: 0
estimator:
  _target_: leaffit.M5PRegressor
  criterion: m5
  max_depth: null
  max_thresholds: null
  split_regressors: 5
  prune: true
  smoothing: 15.0
  guard: true
tune:
  learning_rate: [0.2, 0.4, 0.7, 1.0]
search:
  learning_rate: {low: 0.05, high: 1.0, log: true}

# The dissertation's composite of ten trees. The others change only the tree.
_target_: leaffit.BoostedRegressor
label: Composite, deviation
mark: stated
loss: squared_error
n_estimators: 10
learning_rate: 0.4
subsample: 1.0
update: gradient
random_state: 0
estimator:
  _target_: leaffit.ModelTreeRegressor
  criterion: deviation
  leaf_model: ols
  max_depth: 5
  min_samples_leaf: 1
  min_samples_per_parameter: 4
  max_thresholds: null
  skip_thresholds: true
  refine_threshold: false
  random_thresholds: false
  max_features: 1.0
  split_regressors: null
  max_regressors: null
  n_iter: 10
  ridge: 0.0
  selection: 0.0
  prune: false
  smoothing: 0.0
  guard: true
  random_state: 0
tune:
  learning_rate: [0.2, 0.4, 0.7, 1.0]
search:
  learning_rate: {low: 0.05, high: 1.0, log: true}
  estimator.max_depth: {low: 1, high: 8}

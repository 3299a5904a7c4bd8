# Bagging on leaffit's own regression tree, the one that gradient_boosting_tuned uses.
_target_: leaffit.ForestRegressor
label: Bagging, tuned
mark: stated
n_estimators: 50
max_samples: 1.0
bootstrap: true
max_features: 1.0
random_thresholds: false
estimator:
  _target_: leaffit.ModelTreeRegressor
  criterion: deviation
  leaf_model: constant
  max_depth: 30
  min_samples_leaf: 1
  min_samples_per_parameter: 0
  max_thresholds: null
  skip_thresholds: true
  refine_threshold: false
  ridge: 0.0
  selection: 0.0
  prune: false
  smoothing: 0.0
tune:
  estimator.min_samples_leaf: [1, 4, 12]
search:
  estimator.min_samples_leaf: {low: 1, high: 32, log: true}

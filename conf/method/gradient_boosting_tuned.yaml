# Classic gradient boosting on leaffit's own regression tree. One fit scores every number of rounds.
defaults: [composite_constant, _self_]
label: Gradient boosting, tuned
n_estimators: 150
learning_rate: 0.1
estimator:
  max_depth: 3
  min_samples_leaf: 3
  min_samples_per_parameter: 0
tune:
  learning_rate: [0.1]
  n_estimators: [10, 20, 40, 80, 150]
  estimator.max_depth: [2, 4, 7]

_target_: leaffit.ModelTreeRegressor
label: Regression tree
mark: stated
criterion: deviation
leaf_model: constant
max_depth: 20
min_samples_leaf: 5
min_samples_per_parameter: 0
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
  max_depth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
  min_samples_leaf: [5, 20]
search:
  max_depth: {low: 1, high: 20}
  min_samples_leaf: {low: 1, high: 100, log: true}

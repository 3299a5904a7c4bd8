# The dissertation's model tree. The other tree_* methods change only the criterion.
_target_: leaffit.ModelTreeRegressor
label: Tree, deviation
mark: stated
criterion: deviation
leaf_model: ols
max_depth: 10
min_samples_leaf: 1
min_samples_per_parameter: 2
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
  max_depth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  min_samples_per_parameter: [2, 8]
search:
  max_depth: {low: 1, high: 12}
  min_samples_per_parameter: {low: 1.0, high: 32.0, log: true}

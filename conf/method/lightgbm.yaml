# The library's defaults. Needs the extra `peers`.
_target_: lightgbm.LGBMRegressor
label: LightGBM
mark: library
encode: neutral # native categories
n_estimators: 100
learning_rate: 0.1
num_leaves: 31
min_child_samples: 20
n_jobs: 1
verbose: -1
search:
  learning_rate: {low: 0.01, high: 0.5, log: true}
  num_leaves: {low: 4, high: 128, log: true}
  min_child_samples: {low: 2, high: 100, log: true}

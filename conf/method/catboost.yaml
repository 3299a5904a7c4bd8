# The library's defaults. Needs the extra `peers`. It picks its learning rate from the data's size.
_target_: catboost.CatBoostRegressor
label: CatBoost
mark: library
encode: neutral # native categories
depth: 6
random_seed: null # the protocol's seed
thread_count: 1
verbose: 0
allow_writing_files: false
search:
  depth: {low: 3, high: 9}

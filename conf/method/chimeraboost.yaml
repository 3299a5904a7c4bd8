# The library's defaults. Needs the extra `peers`. It picks its learning rate and depth itself.
_target_: chimeraboost.ChimeraBoostRegressor
label: ChimeraBoost
mark: library
encode: neutral # native categories
thread_count: 1
search:
  learning_rate: {low: 0.02, high: 0.3, log: true}
  depth: {low: 3, high: 9}

_target_: leaffit.M5PRegressor
label: M5P
mark: stated
criterion: m5
max_depth: null
max_thresholds: null
split_regressors: 5
prune: true
smoothing: 15.0
guard: true
search:
  smoothing: {low: 1.0, high: 200.0, log: true}

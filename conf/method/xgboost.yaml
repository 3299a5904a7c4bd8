# The library's defaults. Needs the extra `peers`.
_target_: xgboost.XGBRegressor
label: XGBoost
mark: library
encode: neutral # native categories
enable_categorical: true
n_estimators: 100
learning_rate: 0.3
max_depth: 6
n_jobs: 1
search:
  learning_rate: {low: 0.01, high: 0.5, log: true}
  max_depth: {low: 2, high: 10}

# scikit-learn's defaults. It has no thread setting; the harness limits each worker to one thread.
_target_: sklearn.ensemble.HistGradientBoostingRegressor
label: Histogram boosting
mark: library
encode: neutral # native categories; beyond its limit of 255 in a column, the rarest are merged
max_iter: 100
learning_rate: 0.1
max_leaf_nodes: 31
min_samples_leaf: 20
search:
  learning_rate: {low: 0.01, high: 0.5, log: true}
  max_leaf_nodes: {low: 4, high: 128, log: true}
  min_samples_leaf: {low: 2, high: 100, log: true}

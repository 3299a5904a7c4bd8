# Neighbours are weighted by inverse distance, on standardised columns.
_target_: sklearn.pipeline.Pipeline
label: kNN
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.neighbors.KNeighborsRegressor, n_neighbors: 5, weights: distance, algorithm: brute}]
tune:
  steps.1.1.n_neighbors: [1, 3, 7, 15, 31]
search:
  steps.1.1.n_neighbors: {low: 1, high: 50, log: true}

# The teaching text's alternating method, which is not the library's default, on standardised columns.
# The objective is the sum of distances to the medoids.
_target_: sklearn.pipeline.Pipeline
label: k-medoids
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: kmedoids.KMedoids, n_clusters: "${data.classes}", metric: precomputed, method: alternate, init: build}]
search:
  steps.1.1.n_clusters: {low: 2, high: 12}

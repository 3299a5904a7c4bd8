# On standardised columns. The objective is the sum of squared distances to the centres.
_target_: sklearn.pipeline.Pipeline
label: k-means
mark: library
steps:
  - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
  - [model, {_target_: sklearn.cluster.KMeans, n_clusters: "${data.classes}", n_init: 10}]
search:
  steps.1.1.n_clusters: {low: 2, high: 12}

# For a data set whose inputs are a square distance matrix. Others get Euclidean distances, unscaled.
_target_: kmedoids.KMedoids
label: k-medoids on distances
mark: library
n_clusters: ${data.classes}
metric: precomputed
method: alternate
init: build
search:
  n_clusters: {low: 2, high: 12}

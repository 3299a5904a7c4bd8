# Gaussian clusters around the unit vectors; the class is the cluster.
_target_: leaffit.data.builtin.generate_blobs
name: blobs
n_rows: 400
n_clusters: 4
noise: 0.15
seed: 0

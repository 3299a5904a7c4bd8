# leaffit run experiment=clustering
title: k-means against k-medoids
blocks:
  - &common
    methods: [kmeans]
    datasets: ${suite.classification}
    # k-medoids keeps every pairwise distance.
    protocol: {name: all, repeats: 3, train_rows: 2000}
    probes:
      - {_target_: leaffit.probes.restarts.measure_restart_agreement, n_init: 10}
    demo:
      protocol: all

  - &single_start
    <<: *common
    methods: [kmedoids]
    probes:
      - _target_: leaffit.probes.clusters.measure_cluster_agreement
        rival: {_target_: sklearn.cluster.KMeans, n_init: 10}

  # Real data whose classes are known to form clusters. The demo's own list has three of them.
  - <<: *common
    datasets: &clustered [iris, wine, breast_cancer, digits]
    demo: false

  - <<: *single_start
    datasets: *clustered
    demo: false

  # A positive control, which is not judged: on separate Gaussian clusters the methods must agree.
  - <<: *common
    datasets: [blobs]
    tag: {part: control}

# leaffit run experiment=model_trees
title: Model trees
blocks:
  - methods: [regression_tree, m5p, m5p_unguarded,
      tree_deviation, tree_slr, tree_bslr, tree_gblr, tree_plr, tree_ols]
    datasets: ${suite.regression}
    demo: &small
      datasets: [friedman1, friedman3, planes]
      protocol: {name: cv, folds: 2, inner_folds: 2}

  # Trees with unbalanced splits often select the limit of 10 above. gblr and ols are too slow to fit twice.
  - methods:
      - {method: tree_deviation, name: tree_deviation_deep, label: "Tree, deviation, deep"}
      - {method: tree_slr, name: tree_slr_deep, label: "Tree, slr, deep"}
      - {method: tree_bslr, name: tree_bslr_deep, label: "Tree, bslr, deep"}
      - {method: tree_plr, name: tree_plr_deep, label: "Tree, plr, deep"}
    datasets: ${suite.regression}
    parameters:
      tune.max_depth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 30, 40]
    demo: *small

  # The source's claims on cost are about scoring every midpoint, so these blocks skip none.
  - &cost
    methods: [tree_deviation, tree_slr, tree_bslr, tree_gblr, tree_plr, tree_ols]
    datasets: ${suite.regression}
    tag: {cost: sets}
    alone: true
    protocol: {name: all, train_rows: 4000}
    parameters: {tune: {}, max_depth: 3, min_samples_per_parameter: 2, max_thresholds: null, skip_thresholds: false}
    demo:
      datasets: [friedman1, friedman3, planes]

  - <<: *cost
    datasets: [friedman1]
    tag: {cost: rows}
    protocol: {name: all, repeats: 5}
    parameters: {tune: {}, max_depth: 1, max_thresholds: null, skip_thresholds: false}
    grid:
      dataset.n_rows: [4000, 8000, 16000, 32000, 64000]
    probes:
      - _target_: leaffit.probes.splits.measure_search_time
    demo:
      protocol: {name: all, repeats: 2}
      grid:
        dataset.n_rows: [500, 1000, 2000]

  - <<: *cost
    datasets: [{dataset: friedman1, n_rows: 2000}]
    tag: {cost: features}
    protocol: all
    grid:
      dataset.n_features: [5, 10, 20, 40]
    demo:
      datasets: [friedman1]
      grid:
        dataset.n_features: [5, 10, 20]

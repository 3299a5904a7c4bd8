# leaffit run experiment=peers        (needs the extra `peers`)
title: leaffit's defaults against the dissertation and other libraries
blocks:
  - methods:
      - model_tree
      - boosted
      - boosted_fast
      - forest
      - m5p
      - m5p_unguarded
      # The dissertation's open question: M5P's heuristics, searching as the plr tree does.
      - &m5p_with_plr {method: m5p, name: m5p_with_plr, label: M5P with plr, mark: reconstructed,
        criterion: plr, max_thresholds: 32, split_regressors: null}
      - &tree_plr {method: tree_plr, label: "Tree, plr, 32 thresholds", max_thresholds: 32}
      - cubist
      - lightgbm
      - lightgbm_linear
      - xgboost
      - catboost
    # autoMpg's coded columns stay numbers here, for every method alike.
    datasets: &regression [2dplanes, abalone, ailerons, {dataset: autoMpg, nominal: []}, bank32nh, bank8FM,
      cal_housing, cpu_act, delta_ailerons, elevators, fried, house_8L, kin8nm, machine_cpu, pol, puma32H]
    protocol: peers
    demo:
      <<: &small
        datasets: [friedman1, friedman3]
        protocol: {name: peers, folds: 2, inner_folds: 2}
      methods: [model_tree, boosted_fast, m5p, m5p_unguarded, *m5p_with_plr, *tree_plr, histogram_boosting]

  # The same outer folds. Two inner folds and 32 thresholds cost a tenth of the tuning in composites.yaml.
  - methods: [{method: composite_plr, label: "Composite, plr, 32 thresholds", estimator.max_thresholds: 32}]
    datasets: *regression
    protocol: {name: peers, inner_folds: 2}
    demo: *small

  - methods: [boosted_classifier, forest_classifier, composite_plr_classifier,
      lightgbm_classifier, xgboost_classifier, catboost_classifier]
    datasets: ${suite.classification}
    protocol: peers
    demo:
      <<: *small
      datasets: [wine]
      methods: [boosted_classifier, histogram_boosting_classifier]

  # The ablation. To keep it affordable, ols regresses on the node's five strongest features.
  - methods: [m5p]
    datasets: *regression
    protocol: peers
    parameters: {max_thresholds: 16, split_regressors: 5}
    grid:
      method.criterion: [m5, slr, ols]
      method.prune: [true, false]
      method.smoothing: [15, 0]
    demo:
      <<: *small
      datasets: [friedman1]

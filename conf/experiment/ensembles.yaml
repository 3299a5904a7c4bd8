# leaffit run experiment=ensembles
title: Trees, forests and boosting
blocks:
  # Every regression set with 4,000 rows or more, so that each can be subsampled to the same training sizes.
  - &common
    methods: [cart, cart_tuned, cart_pruned]
    datasets: [2dplanes, abalone, ailerons, bank32nh, bank8FM, cal_housing, cpu_act, delta_ailerons,
      elevators, fried, house_8L, kin8nm, pol, puma32H]
    protocol: {name: cv, folds: 3, train_share: 0.8, train_rows: 1000}
    demo: &small
      datasets: [friedman1, friedman3]
      protocol: {name: holdout, inner_folds: 2}

  - <<: *common
    methods: [cart]
    grid:
      method.max_depth: [1, 2, 3, 4, 6, 8, 12, 20]
    probes: &training_error
      - _target_: leaffit.probes.errors.measure_train_rmse

  - <<: *common
    methods: [cart_pruned]
    grid:
      method.regressor.ccp_alpha: [0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]
    probes: *training_error

  - <<: *common
    methods: [textbook_forest]
    tag: {part: size}
    parameters: {n_estimators: 200}
    probes:
      - {_target_: leaffit.probes.errors.measure_rmse_by_forest_size, sizes: [1, 2, 5, 10, 20, 50, 100, 200]}
    demo:
      <<: *small
      parameters: {n_estimators: 50}

  - <<: *common
    methods: [bagging_tuned, gradient_boosting_tuned]
    protocol: {name: cv, folds: 2, inner_folds: 2, train_share: 0.8}
    grid:
      protocol.train_rows: [50, 400, 3200]
    demo:
      <<: *small
      parameters: {tune: {}, n_estimators: 20}
      grid:
        protocol.train_rows: [40, 320]

  # Least squares is the control: it is not invariant, and outliers move it.
  - <<: *common
    methods: [cart_tuned, ols]
    tag: {part: perturbations}
    parameters: {encode: true}
    probes:
      - _target_: leaffit.probes.perturbations.measure_monotone_transform
      - {_target_: leaffit.probes.perturbations.measure_outliers, fraction: 0.02, size: 10}
      - {_target_: leaffit.probes.perturbations.measure_missing_values, fraction: 0.1}

  # The ensembles that the texts describe without a claim, untuned and with equally many trees.
  - <<: *common
    methods: [textbook_forest, split_bootstrap_forest, extra_trees, adaboost]
    tag: {part: variants}
    parameters: {n_estimators: 20}
    demo:
      <<: *small
      parameters: {n_estimators: 3}

  # With constant leaves the composite is classic gradient boosting.
  - <<: *common
    methods: [composite_constant]
    parameters: {tune: {}, n_estimators: 300, max_depth: 3, min_samples_per_parameter: 0}
    grid:
      method.learning_rate: [0.03, 0.1, 0.3, 1.0]
    staged: [1, 2, 5, 10, 20, 30, 50, 100, 200, 300]
    demo:
      <<: *small
      parameters: {n_estimators: 50}

  - <<: *common
    methods: [composite_constant]
    parameters: {tune: {}, n_estimators: 100, learning_rate: 0.1, max_depth: 3, min_samples_per_parameter: 0}
    grid:
      method.loss: [squared_error, absolute_error, huber]
    probes:
      - {_target_: leaffit.probes.errors.measure_rmse_with_outliers, shares: [0, 0.02, 0.05, 0.1, 0.2], size: 10}
    demo:
      <<: *small
      parameters: {n_estimators: 15, learning_rate: 0.3}

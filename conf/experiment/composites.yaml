# leaffit run experiment=composites
title: Composites of ten trees
blocks:
  - methods:
      - composite_constant
      - composite_m5p
      - {method: composite_m5p, name: composite_m5p_unguarded, label: "Composite, M5P unguarded",
        estimator.guard: false}
      - composite_deviation
      - composite_slr
      - composite_bslr
      - composite_plr
    datasets: ${suite.regression}
    demo:
      datasets: [friedman1, friedman3, planes]
      protocol: {name: cv, folds: 2}
      parameters: {tune: {}, learning_rate: 0.4}

  # The composite against methods of its time, all tuned on the same inner folds.
  - methods:
      - {method: composite_plr, name: composite_plr_tuned, label: "Composite, plr, leaf size tuned",
        tune.estimator.min_samples_per_parameter: [4, 1]}
      - ridge_regression
      - knn
      - cart_pruned
      - svm
      - adaboost_tuned
      - {method: random_forest, name: random_forest_tuned, label: "Random forest, tuned", n_estimators: 50,
        tune.max_features: [0.3334, 1.0]}
      - histogram_boosting
    datasets: ${suite.regression}
    tag: {part: baselines}
    protocol: {name: cv, folds: 2, inner_folds: 2, train_rows: 1000}
    demo:
      datasets: [friedman1, friedman3]
      protocol: {name: holdout}
      parameters: {tune: {}, n_estimators: 10, max_iter: 10}

# leaffit run experiment=uci_classification
title: Composites on classification tasks
blocks:
  - methods: [composite_constant_classifier, composite_m5p_classifier, composite_deviation_classifier,
      composite_slr_classifier, composite_bslr_classifier, composite_plr_classifier]
    datasets: ${suite.classification}
    # Stratified five-fold cross-validation, on the folds of the peers experiment so that the two share jobs.
    protocol: peers
    demo:
      datasets: [iris, wine]
      protocol: {name: cv, folds: 2}
      parameters: {tune: {}, n_estimators: 10}

  # The composite against methods of its time, all tuned for accuracy on the same inner folds.
  - methods:
      # With the smaller leaves, trees can split a small, wide set such as sonar.
      - {method: composite_plr_classifier, name: composite_plr_tuned_classifier,
        label: "Composite, plr, leaf size tuned", tune.estimator.min_samples_per_parameter: [4, 0.5]}
      - gaussian_nb
      - knn_classifier
      - cart_pruned_classifier
      - logistic_regression
      - svm_classifier
      - adaboost_tuned_classifier
      - {method: random_forest_classifier, name: random_forest_tuned_classifier, label: "Random forest, tuned",
        n_estimators: 50, tune.max_features: [sqrt, 0.5]}
      - histogram_boosting_classifier
    datasets: ${suite.classification}
    tag: {part: baselines}
    protocol: {name: cv, folds: 3, inner_folds: 2, train_rows: 1000, metric: accuracy}
    demo:
      datasets: [iris, wine]
      protocol: {name: holdout}
      parameters: {tune: {}, n_estimators: 10}

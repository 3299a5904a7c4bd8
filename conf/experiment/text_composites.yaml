# leaffit run experiment=text_composites
title: Every text method
blocks:
  - methods: [nb, inb, text_knn, lr, stratified_lr, sblr, tsblr]
    datasets: [reuters90]
    protocol: cv
    tag: {split: cv}
    demo:
      datasets: [toy_news]
      protocol: {name: cv, folds: 2}
  # The composite and linear models on the same factors.
  - methods:
      - text_svd_logistic_tuned
      - {method: text_svd_logistic_tuned, name: text_svd_logistic_threshold,
         label: "SVD + logistic regression, tuned threshold", scorer.param_grid: null,
         scorer.thresholds: [0.0, -0.5, 0.5, -1.0, 1.0, -1.5, -2.0, -2.5, -3.0, -4.0]}
      - text_svd_composite
    datasets: [reuters90]
    protocol: cv
    tag: {split: cv}
    probes:
      - _target_: leaffit.probes.labels.count_outcomes
      - _target_: leaffit.probes.labels.get_tuned_parameters
    demo:
      datasets: [toy_news]
      protocol: {name: cv, folds: 2}
      parameters: &few_factors {n_components: 8}
  # ModApte, for comparison with published figures.
  - methods: [nb, inb, text_knn, lr, stratified_lr, sblr, tsblr, text_svm, text_svm_balanced,
      text_svd_logistic, text_svd_composite, text_classifier]
    datasets: [reuters90]
    protocol: given
    tag: {split: given}
    demo:
      datasets: [toy_news]
      parameters: *few_factors

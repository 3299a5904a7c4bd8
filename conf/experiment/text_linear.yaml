# leaffit run experiment=text_linear
title: Linear text classifiers
blocks:
  - methods:
      - nb_unsmoothed
      - nb_tuned
      - inb_tuned
      - lr_tuned
      - stratified_lr_tuned
      - sblr_tuned
      - {method: sblr_tuned, name: sblr_tuned_flat, label: "sbLR, tuned, no position weights",
         features.position_weight: 0.0}
    datasets: [reuters90]
    protocol: {name: cv, repeats: 2}
    probes:
      - _target_: leaffit.probes.labels.count_outcomes
      - _target_: leaffit.probes.labels.get_tuned_parameters
    demo: &demo
      datasets: [toy_news]
      protocol: {name: cv, folds: 2}
  # Fixed settings, for the earlier rules. text_composites shares these jobs, except sblr_flat.
  - methods:
      - nb
      - inb
      - lr
      - stratified_lr
      - sblr
      - {method: sblr, name: sblr_flat, label: "sbLR, no position weights", features.position_weight: 0.0}
    datasets: [reuters90]
    protocol: cv
    demo: *demo

# leaffit run experiment=text_transductive
title: Transductive logistic regression
blocks:
  - methods: [lr, sblr, tsblr]
    datasets: [reuters90]
    # Ten inverted folds at train_share=0.1 and four at 0.25; five ordinary folds at 0.8 and ten at 0.9.
    protocol: &protocol {name: cv, folds: 10}
    grid:
      train_share: [0.1, 0.25, 0.8, 0.9]
    probes: &probes
      - _target_: leaffit.probes.labels.count_outcomes
      - _target_: leaffit.probes.labels.get_tuned_parameters
    demo: &demo
      datasets: [toy_news]
      protocol: {name: cv, folds: 2}
      grid:
        train_share: [0.1, 0.9]
  # The second reading of tsbLR, at the two training fractions that the claim names.
  - methods: [tsblr_loss]
    datasets: [reuters90]
    protocol: *protocol
    grid:
      train_share: [0.1, 0.9]
    probes: *probes
    demo: *demo
  # Transduction lowers the effective threshold, so the control and both readings tune theirs.
  - methods:
      - sblr_threshold
      - tsblr_threshold
      - tsblr_loss_threshold
      - {method: sblr_threshold, name: sblr_per_label, label: "sbLR, tuned per topic", scorer.per_label: true}
      - {method: tsblr_threshold, name: tsblr_per_label, label: "tsbLR, tuned per topic", scorer.per_label: true}
    datasets: [reuters90]
    protocol: *protocol
    grid:
      train_share: [0.1]
    probes: *probes
    demo:
      datasets: [toy_news]
      protocol: {name: cv, folds: 2}

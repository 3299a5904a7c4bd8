# leaffit run experiment=linear_regression
title: Linear regressors
blocks:
  - methods: [constant, bslr, gblr, gblr_standardized, plr, ols]
    datasets: ${suite.regression}

  # Figures 3.3 and 3.4 show the training error, well past the methods' ten iterations.
  - methods: [gblr, gblr_standardized, plr]
    datasets: ${suite.regression}
    tag: {part: convergence}
    protocol: all
    parameters: {n_iter: 50}
    probes:
      - _target_: leaffit.probes.errors.measure_loss_curve

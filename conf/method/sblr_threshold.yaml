# sbLR with the step size and the decision threshold selected by inner cross-validation: the control for tsbLR.
defaults: [sblr_tuned, _self_]
label: sbLR, tuned threshold
scorer:
  param_grid:
    learning_rate: [4.0, 16.0, 64.0, 256.0]
  thresholds: [0.0, -0.5, 0.5, -1.0, 1.0, -1.5, -2.0, 2.0, -2.5, -3.0, -4.0, 4.0, -5.0, -6.0, -8.0, -11.0,
    -16.0, -24.0]

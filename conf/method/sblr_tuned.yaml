# sbLR with the step size selected by inner cross-validation.
defaults: [stratified_lr_tuned, _self_]
label: sbLR, tuned
scorer:
  estimator:
    positive_shift: 1.0
    negative_shift: 1.0

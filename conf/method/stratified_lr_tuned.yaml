# sLR with the step size selected by inner cross-validation.
defaults: [lr_tuned, _self_]
label: sLR, tuned
mark: reconstructed
scorer:
  estimator:
    stratified: true

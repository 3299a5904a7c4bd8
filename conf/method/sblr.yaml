# sLR with a shifted loss.
defaults: [stratified_lr, _self_]
label: sbLR
scorer:
  positive_shift: 1.0
  negative_shift: 1.0

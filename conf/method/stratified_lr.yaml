# sLR: positive and negative documents are visited equally often. (`slr` is a split criterion.)
defaults: [lr, _self_]
label: sLR
mark: reconstructed
scorer:
  stratified: true
  learning_rate: 4.0

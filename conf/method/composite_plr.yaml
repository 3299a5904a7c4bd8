defaults: [composite_deviation, _self_]
label: Composite, plr
mark: reconstructed
estimator:
  criterion: plr

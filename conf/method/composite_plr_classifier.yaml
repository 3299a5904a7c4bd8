defaults: [composite_deviation_classifier, _self_]
label: Composite, plr
mark: reconstructed
estimator:
  criterion: plr

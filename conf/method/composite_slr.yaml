defaults: [composite_deviation, _self_]
label: Composite, slr
mark: stated
estimator:
  criterion: slr

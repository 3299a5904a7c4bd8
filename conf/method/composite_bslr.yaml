defaults: [composite_deviation, _self_]
label: Composite, bslr
mark: stated
estimator:
  criterion: bslr

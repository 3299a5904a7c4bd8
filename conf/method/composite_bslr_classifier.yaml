defaults: [composite_deviation_classifier, _self_]
label: Composite, bslr
mark: stated
estimator:
  criterion: bslr

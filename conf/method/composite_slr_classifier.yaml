defaults: [composite_deviation_classifier, _self_]
label: Composite, slr
mark: stated
estimator:
  criterion: slr

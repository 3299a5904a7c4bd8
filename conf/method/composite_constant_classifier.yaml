defaults: [composite_deviation_classifier, _self_]
label: Composite, constant leaves
estimator:
  leaf_model: constant

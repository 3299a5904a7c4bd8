defaults: [composite_deviation, _self_]
label: Composite, constant leaves
estimator:
  leaf_model: constant

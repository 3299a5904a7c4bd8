defaults: [boosted_accurate, _self_]
_target_: leaffit.BoostedClassifier

defaults: [gradient_boosting, _self_]
_target_: sklearn.ensemble.GradientBoostingClassifier

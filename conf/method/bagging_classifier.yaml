defaults: [bagging, _self_]
_target_: sklearn.ensemble.BaggingClassifier

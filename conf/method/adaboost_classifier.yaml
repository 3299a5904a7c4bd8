defaults: [adaboost, _self_]
_target_: sklearn.ensemble.AdaBoostClassifier

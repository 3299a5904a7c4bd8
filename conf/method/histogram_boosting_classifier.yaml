defaults: [histogram_boosting, _self_]
_target_: sklearn.ensemble.HistGradientBoostingClassifier

defaults: [catboost, _self_]
_target_: catboost.CatBoostClassifier

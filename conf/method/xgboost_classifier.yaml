defaults: [xgboost, _self_]
_target_: xgboost.XGBClassifier

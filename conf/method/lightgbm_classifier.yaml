defaults: [lightgbm, _self_]
_target_: lightgbm.LGBMClassifier

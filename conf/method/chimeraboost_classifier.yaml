defaults: [chimeraboost, _self_]
_target_: chimeraboost.ChimeraBoostClassifier

defaults: [extra_trees, _self_]
_target_: sklearn.ensemble.ExtraTreesClassifier
max_features: sqrt

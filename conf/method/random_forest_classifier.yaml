defaults: [random_forest, _self_]
_target_: sklearn.ensemble.RandomForestClassifier
max_features: sqrt

defaults: [textbook_forest, _self_]
_target_: sklearn.ensemble.RandomForestClassifier
max_features: sqrt
min_samples_leaf: 1

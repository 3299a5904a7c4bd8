_target_: leaffit.BoostedClassifier
label: leaffit boosted, fast
mark: ours
n_estimators: 6
learning_rate: 0.7

_target_: leaffit.BoostedRegressor
label: leaffit boosted, fast
mark: ours
n_estimators: 6
learning_rate: 0.45
subsample: 0.5

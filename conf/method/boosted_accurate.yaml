_target_: leaffit.BoostedRegressor
label: leaffit boosted, accurate
mark: ours
learning_rate: 0.08
n_runs: 3

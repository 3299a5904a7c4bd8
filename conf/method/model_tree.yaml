_target_: leaffit.ModelTreeRegressor
label: leaffit tree
mark: ours
search:
  min_samples_leaf: {low: 3, high: 200, log: true}
  ridge: {low: 0.3, high: 100.0, log: true}
  selection: {low: 0.5, high: 10.0, log: true}

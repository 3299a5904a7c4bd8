_target_: leaffit.ModelTreeClassifier
label: leaffit tree
mark: ours
search:
  min_samples_leaf: {low: 3, high: 200, log: true}
  ridge: {low: 0.5, high: 50.0, log: true}
  selection: {low: 0.2, high: 3.0, log: true}

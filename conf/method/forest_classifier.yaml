_target_: leaffit.ForestClassifier
label: leaffit forest
mark: ours
search:
  max_features: {low: 0.1, high: 1.0}
  max_samples: {low: 0.3, high: 0.9}

_target_: leaffit.BoostedClassifier
label: leaffit boosted
mark: ours
search:
  learning_rate: {low: 0.03, high: 0.5, log: true}
  subsample: {low: 0.3, high: 1.0}

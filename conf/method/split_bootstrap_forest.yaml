# The teaching text's extremely randomised trees: a new bootstrap sample chooses the feature of each split.
_target_: leaffit.models.ensemble.split_bootstrap.SplitBootstrapForestRegressor
label: Textbook extra trees
mark: reconstructed
n_estimators: 30
max_features: 0.3334
min_samples_leaf: 3
search:
  max_features: {low: 0.1, high: 1.0}
  min_samples_leaf: {low: 1, high: 20, log: true}

# scikit-learn's draw thresholds at random; the teaching text instead redraws the sample at each split.
_target_: sklearn.ensemble.ExtraTreesRegressor
label: Extra trees
mark: library
n_estimators: 100
max_features: 1.0
min_samples_leaf: 1
n_jobs: 1
search:
  max_features: {low: 0.1, high: 1.0}
  min_samples_leaf: {low: 1, high: 20, log: true}

# Logistic regression on the composite's factors, with C selected by inner cross-validation.
_target_: leaffit.models.text.model.TextModel
label: SVD + logistic regression, tuned
mark: library
features:
  _target_: leaffit.models.text.features.TextFeatures
  weighting: tfidf
  position_weight: 6.0
  idf_power: 1.0
  stemmer: english
  pairs: false
  max_words: null
factors:
  _target_: sklearn.decomposition.TruncatedSVD
  n_components: 100
  random_state: null # the protocol's seed
scorer:
  _target_: leaffit.models.text.tuning.TunedScorer
  estimator:
    _target_: leaffit.models.text.scorer.PerTopic
    gives_log_odds: true
    estimator:
      _target_: sklearn.linear_model.LogisticRegression
      C: 1000.0
      max_iter: 1000
  param_grid:
    estimator__C: [100.0, 1000.0, 10000.0]
  thresholds: [0.0]
  per_label: false
  min_positives: 5
  folds: 3
  random_state: null # the protocol's seed

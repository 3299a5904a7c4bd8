# Logistic regression on the composite's factors: it shows how much of a loss is due to the factors alone.
_target_: leaffit.models.text.model.TextModel
label: SVD + logistic regression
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
  _target_: leaffit.models.text.scorer.PerTopic
  gives_log_odds: true
  estimator:
    _target_: sklearn.linear_model.LogisticRegression
    C: 1000.0
    max_iter: 1000
search:
  factors.n_components: {low: 20, high: 300, log: true}

# The dissertation's final method: ten model trees per label, on factors. SVD stands in for its factorisation.
_target_: leaffit.models.text.model.TextModel
label: SVD + composite
mark: reconstructed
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
    _target_: leaffit.BoostedClassifier
    n_estimators: 10
    learning_rate: 0.7
    subsample: 1.0
    update: newton
    random_state: null # the protocol's seed
    estimator:
      _target_: leaffit.ModelTreeRegressor
      criterion: slr
      leaf_model: ols
      max_depth: 2
      min_samples_leaf: 1
      min_samples_per_parameter: 4
      max_thresholds: null
      skip_thresholds: true
      refine_threshold: false
      random_thresholds: false
      max_features: 1.0
      split_regressors: null
      max_regressors: null
      n_iter: 10
      ridge: 0.0
      selection: 0.0
      prune: false
      smoothing: 0.0
      guard: true
      random_state: null # the protocol's seed
search:
  factors.n_components: {low: 20, high: 300, log: true}
  scorer.estimator.learning_rate: {low: 0.1, high: 1.0, log: true}

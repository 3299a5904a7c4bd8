# iNB with the weight of the corpus rate selected by inner cross-validation.
_target_: leaffit.models.text.model.TextModel
label: iNB, tuned
mark: reconstructed
features:
  _target_: leaffit.models.text.features.TextFeatures
  weighting: counts
  position_weight: 0.0
  idf_power: 1.0
  stemmer: english
  pairs: false
  max_words: null
scorer:
  _target_: leaffit.models.text.tuning.TunedScorer
  estimator:
    _target_: leaffit.models.text.bayes.ReweightedNaiveBayes
    prior_weight: 50.0
    rounds: 30
  param_grid:
    prior_weight: [5.0, 50.0, 500.0]
  thresholds: [0.0]
  per_label: false
  min_positives: 5
  folds: 3
  random_state: null # the protocol's seed

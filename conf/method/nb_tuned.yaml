# NB with the smoothing selected by inner cross-validation.
_target_: leaffit.models.text.model.TextModel
label: NB, tuned
mark: stated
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
    _target_: leaffit.models.text.bayes.NaiveBayes
    smoothing: 0.01
  param_grid:
    smoothing: [0.1, 0.01, 0.001, 0.0001, 0.00001, 0.000001]
  thresholds: [0.0]
  per_label: false
  min_positives: 5
  folds: 3
  random_state: null # the protocol's seed

# LR with the step size selected by inner cross-validation. sLR and sbLR inherit the grid.
_target_: leaffit.models.text.model.TextModel
label: LR, tuned
mark: stated
features:
  _target_: leaffit.models.text.features.TextFeatures
  weighting: tfidf
  position_weight: 6.0
  idf_power: 1.0
  stemmer: english
  pairs: false
  max_words: null
scorer:
  _target_: leaffit.models.text.tuning.TunedScorer
  estimator:
    _target_: leaffit.models.text.logistic.SampledLogistic
    stratified: false
    positive_shift: 0.0
    negative_shift: 0.0
    epochs: 4
    learning_rate: 64.0
    random_state: null # the protocol's seed
  param_grid:
    learning_rate: [1.0, 4.0, 16.0, 64.0, 256.0]
  thresholds: [0.0]
  per_label: false
  min_positives: 5
  folds: 3
  random_state: null # the protocol's seed

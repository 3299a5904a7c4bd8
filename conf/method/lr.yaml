# Logistic regression by stochastic gradient descent, at its own best step size.
_target_: leaffit.models.text.model.TextModel
label: LR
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
  _target_: leaffit.models.text.logistic.SampledLogistic
  stratified: false
  positive_shift: 0.0
  negative_shift: 0.0
  epochs: 4
  learning_rate: 64.0
  random_state: 0
search:
  scorer.learning_rate: {low: 0.5, high: 128.0, log: true}
  scorer.epochs: {low: 1, high: 10}

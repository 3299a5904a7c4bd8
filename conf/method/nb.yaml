# Naive Bayes on document frequencies. The smoothing is ours; the source has none.
_target_: leaffit.models.text.model.TextModel
label: NB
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
  _target_: leaffit.models.text.bayes.NaiveBayes
  smoothing: 0.01
search:
  scorer.smoothing: {low: 0.00001, high: 1.0, log: true}

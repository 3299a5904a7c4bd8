# Naive Bayes with shrunken rates and reweighted documents.
_target_: leaffit.models.text.model.TextModel
label: iNB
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
  _target_: leaffit.models.text.bayes.ReweightedNaiveBayes
  prior_weight: 50.0
  rounds: 30
search:
  scorer.prior_weight: {low: 1.0, high: 500.0, log: true}
  scorer.rounds: {low: 0, high: 60}

# The nearest documents by cosine vote, each by its similarity.
_target_: leaffit.models.text.model.TextModel
label: kNN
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
  _target_: leaffit.models.text.neighbours.NeighbourVote
  n_neighbors: 15
  power: 1.0
  quorum: 0.35
search:
  scorer.n_neighbors: {low: 1, high: 100, log: true}
  scorer.quorum: {low: 0.1, high: 0.6}

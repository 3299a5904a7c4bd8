# Naive Bayes exactly as the source defines it: a word that never occurs with a label excludes that label.
defaults: [nb, _self_]
label: NB, unsmoothed
scorer:
  smoothing: 0.0

# TextClassifier's defaults, on one thread because the harness runs folds in parallel.
_target_: leaffit.TextClassifier
label: TextClassifier
mark: ours
stemmer: 5
threshold: null
folds: 4
n_jobs: 1
random_state: null # the protocol's seed
search:
  stemmer: [4, 5, 6, null]

# The protocol of suite=tabular. One fold of a large table has enough test rows for a precise score.
defaults: [peers, _self_]
folds: 3
single_fold_above: 10000

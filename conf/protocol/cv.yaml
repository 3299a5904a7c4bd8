# Cross-validation, stratified by class, label or target decile. Groups stay in one fold.
# Data with both groups and a time column needs protocol=time.
kind: cv
folds: 5
repeats: 1
seed: 0 # of the folds, and of every estimator that leaves random_state unset
train_share: null # train on this fraction of the rows, in at most `folds` folds; inverted below one half
train_rows: null # keep at most this many of each fold's training rows
single_fold_above: null # run only the first fold of each repeat on data sets with more rows than this
inner_folds: 3 # for tuning
metric: null # for tuning and ranking; by default rmse, log_loss (or accuracy) or macro_f1; or your own _target_

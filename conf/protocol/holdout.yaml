# One stratified split.
defaults: [cv, _self_]
folds: 1
train_share: 0.8

# scikit-learn's shuffled KFold, or StratifiedKFold for classes, on the rows in file order.
# Data with groups uses protocol=cv instead.
defaults: [cv, _self_]
kind: peers

defaults: [tree_deviation, _self_]
label: Tree, ols
mark: ours
criterion: ols

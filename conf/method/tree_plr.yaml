defaults: [tree_deviation, _self_]
label: Tree, plr
mark: reconstructed
criterion: plr

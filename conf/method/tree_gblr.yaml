defaults: [tree_deviation, _self_]
label: Tree, gblr
mark: reconstructed
criterion: gblr

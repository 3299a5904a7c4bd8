defaults: [tree_deviation, _self_]
label: Tree, slr
mark: stated
criterion: slr

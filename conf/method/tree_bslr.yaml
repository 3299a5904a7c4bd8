defaults: [tree_deviation, _self_]
label: Tree, bslr
mark: stated
criterion: bslr

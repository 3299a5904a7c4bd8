defaults: [lightgbm, _self_]
label: LightGBM, linear leaves
linear_tree: true

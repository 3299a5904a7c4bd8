# Cross-validation, repeated with other seeds.
defaults: [cv, _self_]
repeats: 3

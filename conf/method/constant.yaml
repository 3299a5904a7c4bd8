defaults: [ols, _self_]
label: Constant
mark: stated
method: constant

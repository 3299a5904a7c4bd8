defaults: [ols, _self_]
label: bslr
mark: stated
method: bslr

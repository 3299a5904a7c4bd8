defaults: [ols, _self_]
label: gblr
mark: reconstructed
method: gblr
search:
  n_iter: {low: 1, high: 200, log: true}

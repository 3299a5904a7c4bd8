defaults: [ols, _self_]
label: plr
mark: reconstructed
method: plr
search:
  n_iter: {low: 1, high: 200, log: true}

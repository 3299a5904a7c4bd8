defaults: [cubist, _self_]
label: Cubist, ten committees
regressor:
  n_committees: 10

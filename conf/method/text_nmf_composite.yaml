# The same composite, with NMF standing in for the factorisation.
defaults: [text_svd_composite, _self_]
label: NMF + composite
factors:
  _target_: sklearn.decomposition.NMF
  init: nndsvda
  tol: 0.01
  max_iter: 200

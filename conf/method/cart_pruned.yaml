# CART with cost-complexity pruning. The target is standardised, so ccp_alpha is a fraction of its variance.
_target_: sklearn.compose.TransformedTargetRegressor
label: CART, pruned
mark: library
transformer:
  _target_: sklearn.preprocessing.StandardScaler
regressor:
  _target_: sklearn.tree.DecisionTreeRegressor
  ccp_alpha: 0.001
tune:
  regressor.ccp_alpha: [0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]
search:
  regressor.ccp_alpha: {low: 0.00001, high: 0.1, log: true}

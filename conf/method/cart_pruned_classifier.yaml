# CART with cost-complexity pruning.
_target_: sklearn.tree.DecisionTreeClassifier
label: CART, pruned
mark: library
ccp_alpha: 0.001
tune:
  ccp_alpha: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]
search:
  ccp_alpha: {low: 0.00001, high: 0.1, log: true}

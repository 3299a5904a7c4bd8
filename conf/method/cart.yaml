# A fully grown CART. scikit-learn's has no categorical splits, so such columns are one-hot encoded.
_target_: sklearn.tree.DecisionTreeRegressor
label: CART
mark: library
max_depth: null
min_samples_leaf: 1
search:
  max_depth: {low: 1, high: 24}
  min_samples_leaf: {low: 1, high: 64, log: true}

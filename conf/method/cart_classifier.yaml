defaults: [cart, _self_]
_target_: sklearn.tree.DecisionTreeClassifier

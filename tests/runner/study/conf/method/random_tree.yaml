_target_: sklearn.tree.DecisionTreeRegressor
max_features: 2

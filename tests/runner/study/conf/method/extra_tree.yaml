_target_: sklearn.tree.ExtraTreeRegressor

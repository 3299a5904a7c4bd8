defaults: [adaboost, _self_]
label: AdaBoost, depth tuned
estimator:
  _target_: sklearn.tree.DecisionTreeRegressor
  max_depth: 4
tune:
  estimator.max_depth: [4, 10]

defaults: [adaboost_classifier, _self_]
label: AdaBoost, depth tuned
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
  max_depth: 1
tune:
  estimator.max_depth: [1, 3, 6]

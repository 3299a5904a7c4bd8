# The classifier stands for boosting with the exponential loss; the regressor is Drucker's AdaBoost.R2.
_target_: sklearn.ensemble.AdaBoostRegressor
label: AdaBoost
mark: library
n_estimators: 50
learning_rate: 1.0
search:
  n_estimators: {low: 10, high: 400, log: true}
  learning_rate: {low: 0.01, high: 2.0, log: true}

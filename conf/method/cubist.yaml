# One rule model. Needs the extra `peers`. The target is standardised because Cubist fails on tiny ones.
_target_: sklearn.compose.TransformedTargetRegressor
label: Cubist
mark: library
encode: neutral # it takes categories and missing values, but fails on punctuation in their names
transformer:
  _target_: sklearn.preprocessing.StandardScaler
regressor:
  _target_: cubist.Cubist
  n_committees: 1
  n_rules: 500
  extrapolation: 0.05
search:
  regressor.n_rules: {low: 2, high: 500, log: true}
  regressor.extrapolation: {low: 0.0, high: 0.5}

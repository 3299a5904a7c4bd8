# The same experiments, shrunk by their `demo` keys, on builtin data. A method whose library is missing is skipped.
defaults: [paper, _self_]
name: demo
demo: true
regression: [friedman1, friedman2, friedman3, planes, diabetes_progression]
classification: [iris, wine, breast_cancer]
# A small version of suite=robustness.
sensitivity:
  base_suite: demo
  experiments: [linear_regression]
  designs:
    linear_regression:
      experiment: linear_regression
      claims: [D1]
      methods: [constant, bslr, plr, ols]
      skip_settings: [part=convergence]
      overrides: [protocol.folds=2]
  factors:
    seed:
      10: {overrides: [protocol.seed=10]}
      20: {overrides: [protocol.seed=20]}
      30: {overrides: [protocol.seed=30]}
    reading:
      gblr_standardized: {claims: {D2: D2-standardized}}

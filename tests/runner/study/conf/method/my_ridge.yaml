_target_: sklearn.linear_model.Ridge
tune:
  alpha: [0.01, 100]

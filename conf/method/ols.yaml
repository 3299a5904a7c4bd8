_target_: leaffit.LinearRegressor
label: Least squares
mark: stated
method: ols
n_iter: 10
standardize: false
guard: false

# A function of one input, x, on an even grid over [-1, 1].
_target_: leaffit.data.builtin.model_problem
name: model_problem
function: square  # square, abs, sine or step
n_rows: 400
noise: 0.0
seed: 0

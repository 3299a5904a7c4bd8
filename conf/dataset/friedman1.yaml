# Friedman's first function: five inputs matter and the others are noise.
_target_: leaffit.data.builtin.friedman1
name: friedman1
n_features: 10
n_rows: 400
noise: 1.0
seed: 0

# Friedman's third function: the phase shift of a circuit.
_target_: leaffit.data.builtin.friedman3
name: friedman3
n_rows: 400
noise: 0.1
seed: 0

# Friedman's second function: the impedance of a circuit.
_target_: leaffit.data.builtin.friedman2
name: friedman2
n_rows: 400
noise: 125.0
seed: 0

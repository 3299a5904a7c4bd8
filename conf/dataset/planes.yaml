# The 2dplanes formula: the first input chooses one of two planes.
_target_: leaffit.data.builtin.planes
name: planes
n_rows: 400
noise: 1.0
seed: 0

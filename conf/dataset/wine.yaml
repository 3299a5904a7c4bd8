# 178 rows, 13 inputs, 3 classes. Bundled with scikit-learn.
_target_: leaffit.data.builtin.bundled
name: wine
source: wine

# 150 rows, 4 inputs, 3 classes. Bundled with scikit-learn.
_target_: leaffit.data.builtin.bundled
name: iris
source: iris

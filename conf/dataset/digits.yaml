# 1,797 rows, 64 inputs, 10 classes. Bundled with scikit-learn.
_target_: leaffit.data.builtin.bundled
name: digits
source: digits

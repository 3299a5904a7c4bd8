# 569 rows, 30 inputs, 2 classes. Bundled with scikit-learn.
_target_: leaffit.data.builtin.bundled
name: breast_cancer
source: breast_cancer

# 442 rows, 10 inputs, regression. Bundled with scikit-learn.
_target_: leaffit.data.builtin.bundled
name: diabetes_progression
source: diabetes

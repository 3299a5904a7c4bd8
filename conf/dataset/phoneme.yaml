# 5,404 rows, 5 inputs.
_target_: leaffit.data.shipped.load
name: phoneme
task: classification
nominal: []
openml_id: 1489

# 351 rows, 34 inputs. Credit: V. Sigillito; UCI.
_target_: leaffit.data.shipped.load
name: ionosphere
task: classification
nominal: []
openml_id: 59

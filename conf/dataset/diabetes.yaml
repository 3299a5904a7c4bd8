# 768 rows, 8 inputs. Credit: NIDDK, V. Sigillito; UCI.
_target_: leaffit.data.shipped.load
name: diabetes
task: classification
nominal: []
openml_id: 37

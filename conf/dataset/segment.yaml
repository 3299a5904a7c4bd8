# 2,310 rows, 19 inputs. Credit: Vision Group, UMass; UCI.
_target_: leaffit.data.shipped.load
name: segment
task: classification
nominal: []
openml_id: 36

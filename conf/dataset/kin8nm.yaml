# 8,192 rows, 8 inputs. Credit: DELVE, via L. Torgo.
_target_: leaffit.data.shipped.load
name: kin8nm
task: regression
nominal: []
openml_id: 189

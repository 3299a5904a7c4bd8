# 8,192 rows, 21 inputs. Credit: DELVE, via L. Torgo.
_target_: leaffit.data.shipped.load
name: cpu_act
task: regression
nominal: []
openml_id: 197

# 209 rows, 6 inputs. Credit: UCI, via L. Torgo.
_target_: leaffit.data.shipped.load
name: machine_cpu
task: regression
nominal: []
openml_id: 230

# 16,599 rows, 18 inputs. Credit: R. Camacho, via L. Torgo.
_target_: leaffit.data.shipped.load
name: elevators
task: regression
nominal: []
openml_id: 216

# 22,784 rows, 8 inputs. Credit: US Census 1990; DELVE, via L. Torgo.
_target_: leaffit.data.shipped.load
name: house_8L
task: regression
nominal: []
openml_id: 218

# 8,192 rows, 32 inputs. Credit: DELVE, via L. Torgo.
_target_: leaffit.data.shipped.load
name: bank32nh
task: regression
nominal: []
openml_id: 558

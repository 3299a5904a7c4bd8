# 8,192 rows, 8 inputs. Credit: DELVE, via L. Torgo.
_target_: leaffit.data.shipped.load
name: bank8FM
task: regression
nominal: []
openml_id: 572

# 13,750 rows, 40 inputs. Credit: R. Camacho, via L. Torgo.
_target_: leaffit.data.shipped.load
name: ailerons
task: regression
nominal: []
openml_id: 296

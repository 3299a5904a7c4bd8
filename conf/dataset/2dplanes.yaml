# 40,768 rows, 10 inputs. Credit: Breiman et al. 1984, via L. Torgo (synthetic).
_target_: leaffit.data.shipped.load
name: 2dplanes
task: regression
nominal: []
openml_id: 215

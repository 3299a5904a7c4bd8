# 15,000 rows, 48 inputs. Credit: Weiss & Indurkhya 1995, via L. Torgo.
_target_: leaffit.data.shipped.load
name: pol
task: regression
nominal: []
openml_id: 201

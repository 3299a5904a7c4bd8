# 40,768 rows, 10 inputs. Credit: Friedman 1991, via L. Torgo (synthetic).
_target_: leaffit.data.shipped.load
name: fried
task: regression
nominal: []
openml_id: 564

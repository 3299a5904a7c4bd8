# 846 rows, 18 inputs. Credit: Turing Institute, Glasgow (publications must acknowledge it); UCI.
_target_: leaffit.data.shipped.load
name: vehicle
task: classification
nominal: []
openml_id: 54

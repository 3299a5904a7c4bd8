# 4,601 rows, 57 inputs. Credit: Hopkins, Reeber, Forman, Suermondt; UCI.
_target_: leaffit.data.shipped.load
name: spambase
task: classification
nominal: []
openml_id: 44

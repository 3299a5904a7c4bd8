# 208 rows, 60 inputs. Credit: Gorman & Sejnowski; UCI.
_target_: leaffit.data.shipped.load
name: sonar
task: classification
nominal: []
openml_id: 40

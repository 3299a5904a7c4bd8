# 398 rows, 7 inputs. Credit: StatLib; UCI.
_target_: leaffit.data.shipped.load
name: autoMpg
task: regression
# These are written as numbers; dataset.nominal=[] leaves them so.
nominal: [cylinders, model, origin]
openml_id: 196

# 19,020 rows, 10 inputs. Credit: R. K. Bock, P. Savicky; UCI.
_target_: leaffit.data.shipped.load
name: MagicTelescope
task: classification
nominal: []
openml_id: 1120

# 45,730 rows, 9 inputs. Credit: P. Rana; UCI.
_target_: leaffit.data.tabular.load
name: physiochemical_protein
task: regression
sha256: af859e045402e88005b1ad805d1054558fb72f074a42aacc9750a836de79d2b0

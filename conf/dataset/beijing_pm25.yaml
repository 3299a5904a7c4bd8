# 41,757 rows, 11 inputs. Credit: Liang et al. 2015; UCI.
_target_: leaffit.data.tabular.load
name: beijing_pm25
task: regression
sha256: ee995e0131d6eae719fa3143a592c2dcb187303fd37e95079f699d5dab304b20

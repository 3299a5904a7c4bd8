# 4,424 rows, 36 inputs. Credit: Martins, Realinho et al. 2021; UCI.
_target_: leaffit.data.tabular.load
name: students_dropout_and_academic_success
task: classification
sha256: ea267d50c5021911cf7a72bef97e8187356e4c2c37ce440149ce376dec99fe46

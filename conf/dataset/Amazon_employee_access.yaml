# 32,769 rows, 9 inputs. Credit: Amazon; Kaggle 2013.
_target_: leaffit.data.tabular.load
name: Amazon_employee_access
task: classification
sha256: 88d86c43156a3d41ffc1daacde2bb323cd08fc935a95e9a6d2ed1af574670aa2

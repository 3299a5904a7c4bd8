# 1,156 rows, 5 inputs. Credit: Biblarz, Raftery 1993; StatLib.
_target_: leaffit.data.tabular.load
name: socmob
task: regression
sha256: 0328c50a12c7818332ac356bb875b3b3bf927c20bfae809af0855bed92c287c1

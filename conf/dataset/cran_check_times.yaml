# 13,626 rows, 22 inputs. Credit: CRAN; R package modeldata.
_target_: leaffit.data.tabular.load
name: cran_check_times
task: regression
sha256: 6d6ab7de22d4015278aefe2821d2a1848249b78332a857b45e56b6408561195f

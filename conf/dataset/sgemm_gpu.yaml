# 241,600 rows, 14 inputs. Credit: Ballester-Ripoll, Paredes, Pajarola 2017; UCI.
_target_: leaffit.data.tabular.load
name: sgemm_gpu
task: regression
sha256: 519d01234ed73cbc949ce6aa20c563168ac7314e3fb6a96fb0e4b85b4ff44715

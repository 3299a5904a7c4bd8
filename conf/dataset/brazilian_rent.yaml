# 10,692 rows, 10 inputs. Credit: Kaggle (rubenssjr).
_target_: leaffit.data.tabular.load
name: brazilian_rent
task: regression
sha256: e59d72bce78afceb1949248859d408d1ffb1587c31c4788bb16b10cb6969a643

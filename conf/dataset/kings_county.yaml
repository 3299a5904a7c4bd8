# 21,613 rows, 21 inputs. Credit: King County; Kaggle (harlfoxem).
_target_: leaffit.data.tabular.load
name: kings_county
task: regression
sha256: d19e7ab810c424b439547495e21cf84b37c07229681fc87501168f6a2642dec8

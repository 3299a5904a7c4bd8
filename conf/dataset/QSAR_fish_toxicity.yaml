# 908 rows, 6 inputs. Credit: Cassotti et al. 2015; UCI.
_target_: leaffit.data.tabular.load
name: QSAR_fish_toxicity
task: regression
sha256: 5ef03d3f7ed8235cb4f6726cb7f98c13973574750e2da171660df8eac4387adb

# 898 rows, 38 inputs. Credit: D. Sterling, W. Buntine; UCI.
_target_: leaffit.data.tabular.load
name: anneal
task: classification
sha256: 850b38b922114b2825f9d6c932e06afd1411f3c109768bc4f1f0584f70d33c77

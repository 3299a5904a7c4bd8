# 2,240 rows, 25 inputs. Credit: iFood, R. Saldanha; Kaggle.
_target_: leaffit.data.tabular.load
name: Marketing_Campaign
task: classification
sha256: 8d94ab81ee3fec534757780217f42668fd7926ad9c3d5ebe2faa1b132bff839a

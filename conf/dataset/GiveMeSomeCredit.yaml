# 150,000 rows, 10 inputs. Credit: Credit Fusion; Kaggle 2011.
_target_: leaffit.data.tabular.load
name: GiveMeSomeCredit
task: classification
sha256: 189ed9fa50232d84421a9efab865edcac7e0524d6504d1a7b6abc15c677babaa

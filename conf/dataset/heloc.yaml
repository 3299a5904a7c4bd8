# 10,459 rows, 23 inputs. Credit: FICO Explainable Machine Learning Challenge.
_target_: leaffit.data.tabular.load
name: heloc
task: classification
sha256: 75e275ab40a6539289850c03bbb63d6cbd6588c6c06eb6dc4203284aad764bfb

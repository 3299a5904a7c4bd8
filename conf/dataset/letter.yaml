# 20,000 rows, 16 inputs. Credit: Frey, Slate 1991; UCI.
_target_: leaffit.data.tabular.load
name: letter
task: classification
sha256: d5a16b30aab090b5e18128e3028bc85cc4577c240dd261b345cf68b12df27350

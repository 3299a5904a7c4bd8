# 3,190 rows, 60 inputs. Credit: Towell, Noordewier, Shavlik; UCI.
_target_: leaffit.data.tabular.load
name: splice
task: classification
sha256: 594159339a2d8f2163a618da1bc5b92fa3803f2b4517ff2f96f8741ef8327aa1

# 3,107 rows, 6 inputs. Credit: Pace, Barry 1997; StatLib.
_target_: leaffit.data.tabular.load
name: space_ga
task: regression
sha256: feec48d51f5f14cbe9c96e27a448e23f2f3bdfa6ab3df5da2f2d5f41564c38f0

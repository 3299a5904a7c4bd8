# 48,842 rows, 14 inputs. Credit: Kohavi, Becker 1996; UCI.
_target_: leaffit.data.tabular.load
name: adult
task: classification
sha256: c346528c8c98ac6ffdf6589e9ca8807c84111387ebf08966d59c9fcd32a5394d

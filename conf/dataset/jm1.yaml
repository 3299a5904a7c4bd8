# 10,885 rows, 21 inputs. Credit: NASA Metrics Data Program; PROMISE.
_target_: leaffit.data.tabular.load
name: jm1
task: classification
sha256: 73593f3e003dfc65fd070f13ef0f60e709b2eb15a6e73d4ff12ca81741e2fbee

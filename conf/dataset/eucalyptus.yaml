# 736 rows, 19 inputs. Credit: B. Bulloch; WEKA agridata.
_target_: leaffit.data.tabular.load
name: eucalyptus
task: classification
sha256: 97fc87c623f5dc73135aa989cecb36fbaf9df44c3b8a056711f3e7515cfaae18

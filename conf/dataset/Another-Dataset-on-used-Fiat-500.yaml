# 1,538 rows, 7 inputs. Credit: Kaggle (paolocons).
_target_: leaffit.data.tabular.load
name: Another-Dataset-on-used-Fiat-500
task: regression
sha256: 122ef84a787d84b1b741a9e9230bc1fe17f026161e934d8fce2710524e40a7f6

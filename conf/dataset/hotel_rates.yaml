# 15,402 rows, 26 inputs. Credit: Antonio, de Almeida, Nunes 2019; R package modeldata.
_target_: leaffit.data.tabular.load
name: hotel_rates
task: regression
sha256: 71ad4ed33af3aea378d79e59175fb8a124424fefa36c240e0135fe837b6efe33

# 8,760 rows, 16 inputs. Credit: Sathishkumar, Park, Cho 2020; UCI.
_target_: leaffit.data.tabular.load
name: seoul_bike
task: regression
sha256: 3404d38facfc704503fdf1c055bba71249a740857706d9ec23068152748c18cf

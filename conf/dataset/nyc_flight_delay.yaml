# 32,735 rows, 10 inputs. Credit: US Bureau of Transportation Statistics; R package openintro.
_target_: leaffit.data.tabular.load
name: nyc_flight_delay
task: regression
sha256: 7d5c208b787bd8f3c9c571cdd6721fbba7e46102e6fe9b1cf15bf462e79ff478

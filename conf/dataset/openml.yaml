# Any OpenML data set: leaffit run method=boosted dataset=openml dataset.id=197
_target_: leaffit.data.openml.load_dataset
name: null    # OpenML's name and the id by default
id: null
target: null  # OpenML's default target by default

# As in file.yaml
task: null
text: null
group: null
time: null
nominal: []
numeric: []
ignore_case: []
drop: []
keep: []

# An OpenML task, with its target and splits: leaffit run method=forest_classifier dataset=openml_task dataset.id=31
_target_: leaffit.data.openml.load_task
name: null  # OpenML's name and the task's id by default
id: null

# As in file.yaml
text: null
nominal: []
drop: []
keep: []

# Every task of an OpenML benchmark suite: leaffit run method=forest_classifier dataset=openml_suite dataset.id=99
_target_: leaffit.data.openml.load_suite
id: null  # a number, or an alias such as OpenML-CC18
task: null  # regression or classification, to load only the tasks of that type

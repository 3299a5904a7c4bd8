# suite=tabular on the tasks of an OpenML suite: leaffit reproduce suite=tabular_openml dataset.id=99
defaults: [tabular, _self_]
name: tabular_openml
openml_id: 457 # TabArena-v0.1
regression: [{dataset: openml_suite, id: "${suite.openml_id}", task: regression}]
classification: [{dataset: openml_suite, id: "${suite.openml_id}", task: classification}]
catboost_classification: ${suite.classification}

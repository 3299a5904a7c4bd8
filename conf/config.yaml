# leaffit run experiment=model_trees
# leaffit run method=tree_plr dataset=cpu_act method.max_depth=3
defaults:
  - _self_
  - suite: paper
  - execution: local
  - experiment: null
  - method: null
  - dataset: null
  - protocol: null # an experiment's own; otherwise auto
  - search: null
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

output: results # everything a command writes goes here
report: true # build tables and figures after a run
mlflow: true # sync the results to MLflow
log_model: false # also fit each method, or a sweep's best setting, on all rows and log it to MLflow
predictions_path: null # export the out-of-fold predictions to this .csv or .parquet file
model_path: null # the model file that `leaffit fit` writes

sweep:
  nested: true # score the swept method by nested cross-validation as well
  max_settings: 100000

ui:
  port: 5000 # the next free one is taken if this is busy

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output}/.launcher/${now:%Y-%m-%d_%H-%M-%S_%f}

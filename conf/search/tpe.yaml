# Optuna's tree-structured Parzen estimator over the method's `search` space.
sampler: tpe
trials: 30
batch: 2 # trials proposed at a time; fixed, so that the result does not depend on the number of workers
timeout: null # seconds, nested cross-validation included; the same command continues a stopped search
prune_after: 0.4 # stop a trial that is worse than the median after this fraction of its folds; null: never

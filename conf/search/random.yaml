# Random draws from the method's `search` space.
sampler: random
trials: 30
batch: 10 # trials proposed at a time; a trial is pruned by comparison with earlier batches
timeout: null # seconds, nested cross-validation included; the same command continues a stopped search
prune_after: 0.4 # stop a trial that is worse than the median after this fraction of its folds; null: never

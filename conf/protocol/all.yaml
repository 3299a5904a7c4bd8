# Fit and score on all rows: for clustering, training curves and timing.
defaults: [cv, _self_]
kind: all

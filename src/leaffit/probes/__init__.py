"""Extra measurements of a fitted estimator, computed in the worker."""

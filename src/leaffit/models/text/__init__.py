"""Text classifiers: feature extraction, per-label scorers and the estimators that combine them."""

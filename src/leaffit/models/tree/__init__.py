"""Model trees: the builder, and the single-tree estimators."""

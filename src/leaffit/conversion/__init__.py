"""Converts the values of a file or DataFrame to model inputs, for both the loader and the estimators."""

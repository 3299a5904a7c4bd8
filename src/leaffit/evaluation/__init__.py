"""Splits, metrics, inner tuning and the evaluation of one fold."""

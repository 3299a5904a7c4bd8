"""Synchronises result directories to MLflow, and serves its UI."""

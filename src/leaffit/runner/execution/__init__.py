"""Runs jobs in workers, and collects and publishes their results."""

"""Judges claims on variants of an experiment, and reports how many of them agree."""

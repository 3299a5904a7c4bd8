"""Builds a Dataset from a table of any source by inferring column roles, column types and the task."""

"""Statistics, tables, figures and verdicts, computed from stored scores."""

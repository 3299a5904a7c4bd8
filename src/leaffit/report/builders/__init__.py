"""Builders of the default report, sweep plots and the pages of a suite."""

"""Inspection of fitted models: equations, spreadsheet formulas, plots, importances and contributions."""

"""Boosted ensembles and forests, on the same builder as a single tree."""

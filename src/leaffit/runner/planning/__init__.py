"""Expands configs into runs and keyed jobs. Nothing is fitted here."""

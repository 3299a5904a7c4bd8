"""Parses overrides and reads configs. No other package knows Hydra's grammar."""

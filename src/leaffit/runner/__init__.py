"""Turns a config into jobs and runs those that have no stored result."""

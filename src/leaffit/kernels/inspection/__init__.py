"""Kernels that inspect fitted trees."""

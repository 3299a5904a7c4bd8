"""Numba kernels. They take only arrays and scalars; estimators validate inputs before calling them."""

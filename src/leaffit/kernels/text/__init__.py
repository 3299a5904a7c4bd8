"""Kernels of the text classifiers, over rows of sparse matrices."""

"""Numba kernels, a hash index and tables of strings."""

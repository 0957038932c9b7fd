"""The lasso, the elastic net and subset selection.

Importing this package does not import numba: the ``*_kernel`` modules load on first use.
"""

"""Johansen's analysis, from kernel to result."""

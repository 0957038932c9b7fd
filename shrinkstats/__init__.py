"""Shrinkage regression through R-style formulas."""

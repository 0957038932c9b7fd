"""The public functions: each is a docstring and one call."""

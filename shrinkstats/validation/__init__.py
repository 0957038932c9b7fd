"""Folds, the cross-validation loop, selection rules and nesting. Arrays only."""

"""Posteriors, intervals, distances and diagnostics. Arrays only."""

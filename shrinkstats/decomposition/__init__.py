"""Principal component analysis, from method to result."""

"""What the fitting functions return: labels on the parts of an analysis."""

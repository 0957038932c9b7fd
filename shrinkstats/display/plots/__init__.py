"""Drawing from arrays and labels. matplotlib is imported on first use, and its style left alone."""

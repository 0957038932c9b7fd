"""New rows: their intervals, outlier limits and gaps."""

"""PLS-DA and SIMCA, from kernel to result."""

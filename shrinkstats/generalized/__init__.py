"""Binomial and Poisson responses for ridge, lasso and elastic net, from kernel to result."""

"""The fitting methods: each is a grid of candidates and the coefficients along it."""

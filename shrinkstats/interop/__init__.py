"""Data that live elsewhere."""

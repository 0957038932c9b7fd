"""Summaries, plots and reports, made from plain tables that know nothing of the models."""

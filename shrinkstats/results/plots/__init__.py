"""The ``plot`` member of each kind of result. It gathers the numbers that `display` draws."""

from shrinkstats.results.plots.classifier import ClassifierPlots
from shrinkstats.results.plots.comparison import ComparisonPlots
from shrinkstats.results.plots.johansen import JohansenPlots
from shrinkstats.results.plots.regression import Plots

__all__ = ["ClassifierPlots", "ComparisonPlots", "JohansenPlots", "Plots"]

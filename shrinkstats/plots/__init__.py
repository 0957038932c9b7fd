"""The ``plot`` member of each kind of result. It gathers the numbers that `display` draws."""

from shrinkstats.classification.comparison import ClassifierComparison
from shrinkstats.classification.result import Classifier
from shrinkstats.cointegration.result import JohansenResult
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.plots.classifier import ClassifierComparisonPlots, ClassifierPlots
from shrinkstats.plots.comparison import ComparisonPlots
from shrinkstats.plots.gallery import Gallery
from shrinkstats.plots.generalized import GeneralizedPlots
from shrinkstats.plots.johansen import JohansenPlots
from shrinkstats.plots.pca import PCAPlots
from shrinkstats.plots.regression import Plots
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison

__all__ = [
    "ClassifierComparisonPlots",
    "ClassifierPlots",
    "ComparisonPlots",
    "GeneralizedPlots",
    "JohansenPlots",
    "PCAPlots",
    "Plots",
    "gallery_of",
]


def gallery_of(result: object) -> Gallery:
    """Give the plots that suit a result."""
    match result:
        case Classifier():
            return ClassifierPlots(result)
        case ClassifierComparison():
            return ClassifierComparisonPlots(result)
        case PCAResult():
            return PCAPlots(result)
        case Comparison():
            return ComparisonPlots(result)
        case GeneralizedResult():
            return GeneralizedPlots(result)
        case JohansenResult():
            return JohansenPlots(result)
    assert isinstance(result, Result)
    return Plots(result)

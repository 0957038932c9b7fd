"""Shrinkage regression through R-style formulas.

Examples
--------
>>> import shrinkstats as ss
>>> fit = ss.ridge("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), delta=2)
>>> list(fit.params.index)
['Intercept', 'pH', 'Cu', 'Zn']
"""

from shrinkstats import datasets
from shrinkstats.api.classification import plsda, simca
from shrinkstats.api.collinearity import collinearity
from shrinkstats.api.compare import compare
from shrinkstats.api.continuum import continuum
from shrinkstats.api.factors import lsrr, pcr, pls
from shrinkstats.api.johansen import johansen
from shrinkstats.api.linear import ols, ridge
from shrinkstats.api.loading import load
from shrinkstats.api.multivariate import curds_whey, pcovr, rrr
from shrinkstats.api.penalties import convert_penalty
from shrinkstats.api.sparse import best_subset, elastic_net, lasso
from shrinkstats.errors import (
    ConvergenceError,
    DataError,
    FormulaError,
    LimitError,
    ModelFileError,
    OptionError,
    ShrinkstatsError,
    ShrinkstatsWarning,
    UnavailableError,
)

__version__ = "0.1.0"

__all__ = [
    "ConvergenceError",
    "DataError",
    "FormulaError",
    "LimitError",
    "ModelFileError",
    "OptionError",
    "ShrinkstatsError",
    "ShrinkstatsWarning",
    "UnavailableError",
    "best_subset",
    "collinearity",
    "compare",
    "continuum",
    "convert_penalty",
    "curds_whey",
    "datasets",
    "elastic_net",
    "johansen",
    "lasso",
    "load",
    "lsrr",
    "ols",
    "pcovr",
    "pcr",
    "pls",
    "plsda",
    "ridge",
    "rrr",
    "simca",
]


def __dir__() -> list[str]:
    """Keep the internal packages out of tab completion."""
    return __all__

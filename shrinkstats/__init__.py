"""Shrinkage regression through R-style formulas.

Examples
--------
>>> import shrinkstats as ss
>>> fit = ss.ridge("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), delta=2)
>>> list(fit.params.index)
['Intercept', 'pH', 'Cu', 'Zn']
"""

import importlib
from typing import Any

from shrinkstats import datasets
from shrinkstats.api.factors import lsrr, pcr, pls
from shrinkstats.api.linear import ols, ridge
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

_PENDING = {
    "lasso": "sparse",
    "elastic_net": "sparse",
    "best_subset": "sparse",
    "continuum": "continuum",
    "rrr": "multivariate",
    "pcovr": "multivariate",
    "curds_whey": "multivariate",
    "johansen": "johansen",
    "plsda": "classification",
    "simca": "classification",
    "compare": "compare",
    "load": "loading",
    "collinearity": "collinearity",
    "convert_penalty": "penalties",
}


def __getattr__(name: str) -> Any:
    if name not in _PENDING:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"shrinkstats.api.{_PENDING[name]}"), name)

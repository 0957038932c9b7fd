"""``fit.model``: what statsmodels' tables and diagnostics look for."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.errors import UnavailableError
from shrinkstats.formula import Design
from shrinkstats.results.view import View


@dataclass(frozen=True)
class ModelData:
    """``fit.model.data``: the rows that the fit used."""

    _view: View = field(repr=False)

    @property
    def frame(self) -> pd.DataFrame:
        """The rows used, with all of the table's columns."""
        return _design(self._view).table.copy()

    @property
    def row_labels(self) -> pd.Index:
        """Their labels."""
        return _design(self._view).index.copy()


@dataclass(frozen=True)
class ModelInfo:
    """The formula, the names of the responses and coefficients, and the design.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from statsmodels.stats.diagnostic import het_breuschpagan
    >>> fit = ss.ols("tox ~ pH + Cu", ss.datasets.wastewater())
    >>> fit.model.exog.shape, len(het_breuschpagan(fit.resid, fit.model.exog))
    ((19, 3), 4)
    """

    formula: str
    endog_names: str | list[str]
    exog_names: list[str]
    _view: View = field(repr=False, compare=False)

    @property
    def exog(self) -> Floats:
        """The design in original units, with a column for each of `exog_names`."""
        x = _design(self._view).x
        return np.hstack([np.ones((len(x), int(self._view.analysis.recipe.intercept))), x])

    @property
    def endog(self) -> Floats:
        """The response, or a column for each of several."""
        y, places = _design(self._view).y, self._view.places.values()
        columns = y[:, [analysis.model.responses.start + column for analysis, column in places]]
        return columns[:, 0] if len(places) == 1 else columns

    @property
    def data(self) -> ModelData:
        """The table: see ``data.frame``."""
        return ModelData(self._view)


def _design(view: View) -> Design:
    first, *others = (analysis.study.design for analysis in view.analyses)
    if not all(np.array_equal(other.positions, first.positions) for other in others):
        raise UnavailableError(
            "The responses were fitted on different rows. "
            f"Ask one, as in fit[{view.responses[0]!r}].model."
        )
    return first

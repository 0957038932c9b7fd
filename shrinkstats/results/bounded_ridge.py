"""The result of ridge regression with penalty factors or bounds."""

from typing import Any

import pandas as pd

from shrinkstats.analysis.estimates import estimate
from shrinkstats.notes import note
from shrinkstats.results import questions
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.results.view import View


class BoundedRidgeView(View):
    """A fit that plain ridge's posterior does not describe."""

    def uncertainty(self) -> Uncertainty:
        """Say why there are no intervals."""
        return no_uncertainty(note("no_errors_with_bounds"))


class BoundedRidgeResult(Result):
    """The result of `ridge` with ``penalty_factor``, ``lower`` or ``upper``."""

    _view_type = BoundedRidgeView

    @property
    @per_response
    def delta(self) -> float:
        """The ridge constant."""
        return estimate(self._analysis).tuning["delta"]

    @per_response
    def inference(self, terms: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """Give debiased estimates, as plain ridge does. They ignore the factors and the bounds.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ .", ss.datasets.wastewater(), lower=0).inference("Cu").shape
        (1, 6)
        """
        return questions.inference(self._view, terms, alpha)

"""The result of ridge regression with penalty factors or bounds."""

from shrinkstats.analysis.estimates import estimate
from shrinkstats.notes import note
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

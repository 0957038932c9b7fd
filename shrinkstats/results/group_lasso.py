"""The result of the group lasso."""

from shrinkstats.analysis.estimates import estimate
from shrinkstats.results.responses import per_response
from shrinkstats.results.sparse import SparseResult


class GroupLassoResult(SparseResult):
    """The result of `group_lasso`. It selects whole terms and blocks."""

    @property
    @per_response
    def lam(self) -> float:
        """The penalty on the lengths of the groups' coefficients."""
        return estimate(self._analysis).tuning["lam"]

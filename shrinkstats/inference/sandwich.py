"""Least squares on rows that took no part in choosing the predictors.

This is sample splitting (Wasserman and Roeder 2009; Rinaldo, Wasserman and G'Sell 2019). The
selected model may be wrong, so the variance is a sandwich: the sum, over independent units, of the
squared change in the estimate when the unit is left out. With a row for a unit that is HC3
(MacKinnon and White 1985), and with groups of rows it is CR3 (Bell and McCaffrey 2002).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.inference.clusters import Clusters, is_decided

# Relative lengths under this count as zero in judging rank and estimability.
_NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class RobustFit:
    """Coefficients and standard errors, NaN where the rows do not determine them."""

    coefficients: Floats
    se: Floats
    df: int

    def interval(self, alpha: float) -> Floats:
        """Give lower and upper limits, as columns."""
        margin = scipy.special.stdtrit(self.df, 1 - alpha / 2) * self.se
        return np.column_stack([self.coefficients - margin, self.coefficients + margin])


def robust_fit(x: Floats, y: Floats, weights: Floats, units: Ints, intercept: bool) -> RobustFit:
    """Regress y on x, with the intercept first if there is one; ``units`` labels the groups."""
    working, to_original = _standardized(x, weights, intercept)
    u, d, vt = np.linalg.svd(working, full_matrices=False)
    rank = int(np.count_nonzero(d > _NEGLIGIBLE * d.max(initial=0.0)))
    u, along = u[:, :rank], to_original @ vt[:rank].T
    missed = np.linalg.norm(to_original - along @ vt[:rank], axis=1)
    estimable = missed <= _NEGLIGIBLE * np.linalg.norm(to_original, axis=1)
    # Each coefficient is a fixed combination of the response's coordinates along u.
    combinations, response = along / d[:rank], y * np.sqrt(weights)
    coordinates = u.T @ response
    labels = np.unique(units, return_inverse=True)[1]
    clusters = Clusters.of(u, np.ones(rank), response, labels, 1.0, np.zeros(len(y)))
    variances = ((clusters.scores @ combinations.T) ** 2).sum(axis=0)
    variances += is_decided(combinations, clusters.decided)
    return RobustFit(
        np.where(estimable, combinations @ coordinates, np.nan),
        np.where(estimable, np.sqrt(variances), np.nan),
        min(len(y) - rank, len(np.unique(units)) - 1),
    )


def independent_columns(x: Floats, intercept: bool) -> Bools:
    """Mark the columns that do not depend on the intercept and the columns before them."""
    columns = _standardized(x, np.ones(len(x)), intercept)[0].T.copy()
    kept = np.zeros(len(columns), dtype=bool)
    for index, column in enumerate(columns):
        if (length := np.linalg.norm(column)) > _NEGLIGIBLE:
            kept[index], later = True, columns[index + 1 :]
            later -= np.outer(later @ column, column / length**2)
    return kept[int(intercept) :]


def _standardized(x: Floats, weights: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Return weighted columns of unit length, and the map from their coefficients to x's."""
    to_original = np.eye(x.shape[1] + intercept)
    if intercept:
        # Unlike the mean, a value from the column leaves a constant column exactly zero.
        to_original[0, 1:] = -x[0]
        x = np.column_stack([np.ones(len(x)), x - x[0]])
    x = x * np.sqrt(weights)[:, None]
    lengths = np.linalg.norm(x, axis=0)
    lengths[lengths == 0] = 1.0
    return x / lengths, to_original / lengths

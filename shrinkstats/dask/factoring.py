"""Reduce rows to a square factor with the same cross-products, as accurately as QR but faster.

Cross-products resolve every direction whose eigenvalue is well above rounding. A few weaker ones,
such as the dependency in a one-hot factor, are measured again on the rows, as in the second round
of SVQB (Stathopoulos and Wu 2002). Anything worse goes to QR.
"""

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.problem.blocks import stack_factor
from shrinkstats.problem.precision import SQUARED_CONDITION_LIMIT

# The exact route trusts these factors, so they keep a digit more than the fast route asks for.
_LEAST_SHARE = 10 / SQUARED_CONDITION_LIMIT


def factor_rows(rows: Floats) -> Floats:
    """Give at most a square of rows with the same cross-products. A zero column stays zero."""
    n_rows, width = rows.shape
    if n_rows > 2 * width and (factor := _through_cross_products(rows)) is not None:
        return factor
    return stack_factor(rows[:0], rows)


def _through_cross_products(rows: Floats) -> Floats | None:
    gram = rows.T @ rows
    live = np.flatnonzero(np.diagonal(gram))
    norms = np.sqrt(np.diagonal(gram)[live])
    if not len(live) or not np.isfinite(norms).all():
        return None
    scaled, floor = gram[np.ix_(live, live)] / np.outer(norms, norms), _LEAST_SHARE * len(live)
    try:
        np.linalg.cholesky(scaled - floor * np.eye(len(live)))
        root: Floats = np.linalg.cholesky(scaled).T
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(scaled)
        n_weak = int(np.count_nonzero(values < floor))
        if n_weak > 1 + len(live) // 4:
            return None
        weights = np.zeros((len(gram), len(live)))
        weights[live] = vectors / norms[:, None]
        root = _remeasured(rows, weights, values, n_weak) @ vectors.T
    factor = np.zeros((len(live), len(gram)))
    factor[:, live] = root * norms
    return factor


def _remeasured(rows: Floats, weights: Floats, values: Floats, n_weak: int) -> Floats:
    """Factor the cross-products of the principal components, computing the first few afresh."""
    weak = weights[:, :n_weak].T @ rows.T
    gram = np.diag(values)
    gram[:n_weak] = weak @ rows @ weights
    gram[:, :n_weak] = gram[:n_weak].T
    gram[:n_weak, :n_weak] = weak @ weak.T
    norms = np.sqrt(np.diagonal(gram))
    values, vectors = np.linalg.eigh(ratio(gram, np.outer(norms, norms)))
    root: Floats = np.sqrt(values.clip(min=0))[:, None] * vectors.T * norms
    return root

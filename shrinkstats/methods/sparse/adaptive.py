"""The adaptive lasso's weights (Zou 2006), from a ridge fit to each training set."""

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.methods.ridge import ridge_path
from shrinkstats.problem import Problem

# Candidates for δ, as shares of the largest eigenvalue. At the first, b is all but parallel to X'y.
_SHARES = np.logspace(3, -10, 53)
# A coefficient this small beside the largest is rounding error.
_NEGLIGIBLE = 1e-12


def adaptive_weights(problem: Problem) -> Floats:
    """Give max|b|/|b|, (sets, p), for the ridge coefficients b whose δ has the least GCV.

    Dividing into the largest keeps λ on one scale in all folds, however much each has shrunk.
    """
    spectrum = problem.spectrum()
    eigenvalues = spectrum.eigenvalues[:, :, None]
    deltas = np.where(eigenvalues[:, 0] > 0, eigenvalues[:, 0], 1.0) * _SHARES
    kept = (eigenvalues > 0) * deltas[:, None] / (eigenvalues + deltas[:, None])
    rss = spectrum.rss + (spectrum.z.mT**2 @ kept**2)[:, 0]
    left = (spectrum.dof - spectrum.rank)[:, None] + kept.sum(axis=1)
    best = np.argmin(ratio(rss, left**2, otherwise=np.inf), axis=1, keepdims=True)
    path = ridge_path(problem, np.take_along_axis(deltas, best, axis=1))
    return inverse_sizes(path.coefficients()[:, :, 0, 0])


def inverse_sizes(slopes: Floats) -> Floats:
    """Give max|b|/|b| for each row of slopes."""
    sizes = np.abs(slopes)
    largest = sizes.max(axis=1, keepdims=True)
    return ratio(largest, sizes * (sizes > _NEGLIGIBLE * largest), otherwise=np.inf)

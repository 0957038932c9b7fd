"""Criteria that judge a path from the training data alone, given its degrees of freedom.

With k = df + 1 parameters: Cp = RSS/s² - n + 2k (Mallows 1973), AIC = n log(RSS/n) + 2k,
BIC = n log(RSS/n) + k log n, and GCV = n RSS/(n - k)² (Golub, Heath and Wahba 1979).
"""

import numpy as np

from shrinkstats.arrays import EPS, Floats, ratio
from shrinkstats.errors import OptionError
from shrinkstats.problem import Path, Problem

INFORMATION_RULES = ("cp", "aic", "bic", "gcv")


def information_criterion(problem: Problem, path: Path, rule: str) -> Floats:
    """Score each candidate of one training set with one response. Lower is better."""
    n, df = problem.n[0], path.details["df"][0]
    rss = training_rss(problem, path)
    n_parameters = df + n - problem.dof[0]
    if rule == "gcv":
        return ratio(n * rss, np.maximum(n - n_parameters, 0.0) ** 2, otherwise=np.inf)
    if problem.max_rank[0] >= problem.dof[0] and _residual_variance(problem) is None:
        raise OptionError(
            f"select={rule!r} is undefined here: the predictors can fit all {n:g} rows exactly, "
            "so no error variance can be estimated. Use cross-validation (select='min')."
        )
    if rule == "cp":
        variance = max(_residual_variance(problem) or 0.0, _rss_floor(problem) / n)
        scores = rss / variance - n + 2 * n_parameters
    else:
        scores = n * np.log(rss / n) + (2.0 if rule == "aic" else np.log(n)) * n_parameters
    return np.asarray(scores)


def training_rss(problem: Problem, path: Path) -> Floats:
    """Give each candidate's residual sum of squares on one training set with one response."""
    if problem.has_factor:
        x, y = problem.factor()
        rss = ((y[0] - path.apply(x)[0, :, :, 0]) ** 2).sum(axis=0)
    else:
        slopes = path.coefficients()[..., 0].mT
        explained = (slopes * (2 * problem.sxy.mT - problem.product(slopes))).sum(axis=2)
        rss = problem.syy[0, 0] - explained[0]
        problem.require(rss.min(), problem.syy[:, 0])
    # Exact fits tie at the floor, so the smallest of them wins.
    floored: Floats = np.maximum(rss, _rss_floor(problem))
    return floored


def _rss_floor(problem: Problem) -> float:
    return max((1e3 * EPS) ** 2 * float(problem.syy[0, 0]), 1e-300)


def _residual_variance(problem: Problem) -> float | None:
    spectrum = problem.spectrum()
    problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
    residual_df = spectrum.dof[0] - spectrum.rank[0]
    return float(spectrum.rss[0, 0] / residual_df) if residual_df > 0 else None

"""Regression on latent factors: PLS, PCR and least squares ridge regression."""

from collections.abc import Callable
from typing import Any, Literal, Unpack

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.lsrr import LSRR
from shrinkstats.methods.pcr import PCR
from shrinkstats.methods.pls import PLS
from shrinkstats.results.factors import FactorResult


@shared_options
def pls(
    formula: str,
    data: Any,
    *,
    ncomp: Tunable = None,
    algorithm: Literal["pls1", "pls2", "simpls"] | None = None,
    **options: Unpack[SharedOptions],
) -> FactorResult:
    """Fit partial least squares regression.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of factors, or its candidates. Left out, it is tuned from 0 to 20, and
        further if the best is at that end.
    algorithm : {"pls1", "pls2", "simpls"}, optional
        They differ only with several responses. "pls1" gives each its own factors and its own
        rows; the others share factors. The default is "pls1" if the responses have different
        gaps, and otherwise "pls2".
    {options}

    Returns
    -------
    FactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator()
    >>> fit = ss.pls("fat ~ cols(850, 1050)", meats, ncomp=10, standardize=False)
    >>> fit.loadings.shape, round(fit.rsquared, 2)
    ((100, 10), 0.96)
    """
    return fit(FactorResult, PLS(ncomp, algorithm), formula, data, options)


@shared_options
def pcr(
    formula: str, data: Any, *, ncomp: Tunable = None, **options: Unpack[SharedOptions]
) -> FactorResult:
    """Fit principal component regression.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of components, or its candidates. Left out, it is tuned from 0 to 20, and
        further if the best is at that end.
    {options}

    Returns
    -------
    FactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.pcr("tox ~ .", ss.datasets.wastewater(), ncomp=2)  # simulated data
    >>> fit.shrinkage_factors["factor"].tolist()[:4]
    [1.0, 1.0, 0.0, 0.0]
    """
    return fit(FactorResult, PCR(ncomp), formula, data, options)


@shared_options
def lsrr(
    formula: str,
    data: Any,
    *,
    delta: Tunable = None,
    criterion: Callable[[float, float], float] | None = None,
    **options: Unpack[SharedOptions],
) -> FactorResult:
    """Fit least squares ridge regression: regress the response on ridge's fitted values.

    Ridge gives the direction, and least squares the length, so the residuals are orthogonal to
    the fit. The path runs from least squares through one-factor PLS to one-component PCR.

    Parameters
    ----------
    {formula_and_data}
    delta : float or sequence, optional
        At least 0, infinite, or below minus the largest eigenvalue of X'X. Left out, it is tuned
        over both branches; a tuned value of NaN means that the mean alone predicted best.
    criterion : callable, optional
        A function ``f(r2, variance)`` to maximise along the path, in place of ``delta``. It gets
        the factor's R² and the variance (divisor n) of its scores for a unit weight vector. If it
        never decreases in either, no direction off the path does better.
    {options}

    Returns
    -------
    FactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> ss.lsrr("tox ~ .", data, delta=5).orthogonality().is_orthogonal
    True
    >>> ss.lsrr("tox ~ .", data, criterion=lambda r2, variance: r2 * variance).tuning
    {'delta': inf}
    """
    return fit(FactorResult, LSRR(delta, criterion), formula, data, options)

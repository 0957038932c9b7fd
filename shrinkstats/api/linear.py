"""Least squares and ridge regression."""

from typing import Any, Literal, Unpack, cast, overload

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.analysis.units import has_groups, units_of
from shrinkstats.api.families import OtherFamily, fit_generalized, is_gaussian
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.errors import OptionError
from shrinkstats.generalized.methods import (
    GeneralizedRidge,
)
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.methods.covariance import CLUSTERED
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.ridge import LeastSquares, Ridge
from shrinkstats.methods.sparse.bounded_ridge import BoundedRidge
from shrinkstats.methods.sparse.columnwise import ByColumn
from shrinkstats.results.bounded_ridge import BoundedRidgeResult
from shrinkstats.results.least_squares import LeastSquaresResult
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.results.view import view_of


@shared_options
def ols(
    formula: str,
    data: Any,
    *,
    cov_type: str | None = None,
    maxlags: int | None = None,
    **options: Unpack[SharedOptions],
) -> LeastSquaresResult:
    """Fit by least squares, with classical or robust inference.

    Under exact collinearity the coefficients are the shortest that fit best, on the scale that
    ``standardize`` sets, and those that the data do not determine have no standard error.

    Parameters
    ----------
    {formula_and_data}
    cov_type : str, optional
        The standard errors. By default ``"cluster"`` if there are groups or evident replicates,
        ``"EWC"`` if the residuals are serially correlated in a declared order, and otherwise
        ``"nonrobust"``. ``"cluster"`` is CR2 with Satterthwaite's degrees of freedom; ``"CR0"``,
        ``"CR1"`` (the clustered errors of statsmodels and Stata) and ``"CR3"`` use t on groups - 1.
        ``"HC0"`` to ``"HC3"`` allow for unequal variances, and ``"HAC"`` (Newey and West) and
        ``"EWC"`` (equal-weighted cosines) for serial correlation too.
    maxlags : int, optional
        For ``"HAC"``, the most lags. By default 4 (n/100)^(2/9), rounded down.
    {options}

    Returns
    -------
    LeastSquaresResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.ols("tox ~ pH + Cu + Zn", ss.datasets.wastewater())  # simulated data
    >>> fit.df_resid, fit.rsquared_cv < fit.rsquared
    (15.0, True)
    """
    result = fit(LeastSquaresResult, LeastSquares(cov_type, maxlags), formula, data, options)
    analysis = view_of(result).analysis
    if cov_type in CLUSTERED and not has_groups(analysis) and units_of(analysis).kind != "sample":
        raise OptionError(
            f"cov_type={cov_type!r} needs clusters. Name their column, as in groups='site', or use "
            "cov_type='HC3' for independent rows."
        )
    return result


@overload
def ridge(
    formula: str,
    data: Any,
    *,
    delta: Tunable = None,
    df: Tunable = None,
    budget: Tunable = None,
    prior_sd: Tunable = None,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: Literal["gaussian"] = "gaussian",
    **options: Unpack[SharedOptions],
) -> RidgeResult: ...


@overload
def ridge(
    formula: str,
    data: Any,
    *,
    family: OtherFamily,
    delta: Tunable = None,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> GeneralizedResult: ...


@shared_options
def ridge(
    formula: str,
    data: Any,
    *,
    delta: Tunable = None,
    df: Tunable = None,
    budget: Tunable = None,
    prior_sd: Tunable = None,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: str = "gaussian",
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> RidgeResult | GeneralizedResult:
    """Fit ridge regression: minimise RSS + delta * sum(b**2) over the scaled coefficients b.

    A number fixes the penalty and a sequence lists candidates. Left out, it is tuned.
    The terms ``block(a + b)``, ``(1|site)`` and ``s(x)`` get constants of their own, by REML.

    Parameters
    ----------
    {formula_and_data}
    delta : float or sequence, optional
        The ridge constant, from 0 (least squares) to infinity (the mean).
    df : float or sequence, optional
        The penalty as effective degrees of freedom, without the intercept.
    budget : float or sequence, optional
        The penalty as an upper bound on sum(b**2).
    prior_sd : float or sequence, optional
        The penalty as the size of effect that you expect: the prior standard deviation of a scaled
        coefficient. By default that is the response's change for one sd of a predictor.
    penalty_factor : mapping, optional
        What to multiply the penalty by, for the terms or columns named, as in ``{"Cu": 0.5}``.
    lower, upper : float or mapping, optional
        Bounds on the penalized coefficients, in the units of ``params``. They must allow 0. A fit
        with bounds or penalty factors takes its penalty as ``delta``, and has no posterior.
    family : {"gaussian", "binomial", "poisson"}, default "gaussian"
        For a yes-or-no response, ``cbind(successes, failures)`` or a count, the deviance takes
        the place of RSS. The penalty can then be given only as ``delta``.
    event : optional
        Which of a binomial response's two labels counts as 1; by default the second in order.
    {options}

    Returns
    -------
    RidgeResult
        With another family, a `GeneralizedResult`.

    See Also
    --------
    convert_penalty : The same penalty in glmnet, scikit-learn, statsmodels and MASS.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> round(ss.ridge("tox ~ .", data, df=3).df_model, 6)
    3.0
    >>> ss.ridge("tox ~ .", data).rsquared_cv > ss.ols("tox ~ .", data).rsquared_cv
    True
    """
    own: dict[str, Any] = {"penalty_factor": penalty_factor, "lower": lower, "upper": upper}
    if not is_gaussian(family, event):
        other = GeneralizedRidge(family, event, delta, **own)
        return fit_generalized(
            other, formula, data, options, df=df, budget=budget, prior_sd=prior_sd
        )
    if any(given is not None for given in own.values()):
        if any(given is not None for given in (df, budget, prior_sd)):
            raise OptionError(
                "With penalty_factor, lower or upper, give the penalty as delta, or leave it out."
            )
        method = BoundedRidge(delta, **own)
        return cast(RidgeResult, fit(BoundedRidgeResult, method, formula, data, options))
    return fit(RidgeResult, Ridge(delta, df, budget, prior_sd), formula, data, options)

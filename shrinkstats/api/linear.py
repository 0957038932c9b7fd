"""Least squares and ridge regression."""

from typing import Any, Unpack

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.ridge import LeastSquares, Ridge
from shrinkstats.results.least_squares import LeastSquaresResult
from shrinkstats.results.ridge import RidgeResult


@shared_options
def ols(formula: str, data: Any, **options: Unpack[SharedOptions]) -> LeastSquaresResult:
    """Fit by least squares, with classical inference.

    Under exact collinearity the coefficients are the shortest that fit best, on the scale that
    ``standardize`` sets, and those that the data do not determine have no standard error.

    Parameters
    ----------
    {formula_and_data}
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
    return fit(LeastSquaresResult, LeastSquares(), formula, data, options)


@shared_options
def ridge(
    formula: str,
    data: Any,
    *,
    delta: Tunable = None,
    df: Tunable = None,
    budget: Tunable = None,
    **options: Unpack[SharedOptions],
) -> RidgeResult:
    """Fit ridge regression: minimise RSS + delta * sum(b**2) over the scaled coefficients b.

    A number fixes the penalty and a sequence lists candidates. Left out, it is tuned.

    Parameters
    ----------
    {formula_and_data}
    delta : float or sequence, optional
        The ridge constant, from 0 (least squares) to infinity (the mean).
    df : float or sequence, optional
        The penalty as effective degrees of freedom, without the intercept.
    budget : float or sequence, optional
        The penalty as an upper bound on sum(b**2).
    {options}

    Returns
    -------
    RidgeResult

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
    return fit(RidgeResult, Ridge(delta, df, budget), formula, data, options)

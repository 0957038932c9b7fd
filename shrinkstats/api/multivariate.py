"""Methods that borrow strength across several responses."""

from typing import Any, Literal, Unpack

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.errors import OptionError
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.pcovr import PCovR
from shrinkstats.methods.rrr import ReducedRank
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.reduced_rank import CurdsWheyResult, ReducedRankResult


@shared_options
def rrr(
    formula: str,
    data: Any,
    *,
    rank: Tunable = None,
    estimator: Literal["ls", "ml"] = "ls",
    delta: Tunable = 0.0,
    **options: Unpack[SharedOptions],
) -> ReducedRankResult:
    """Fit reduced-rank regression: the responses share a few combinations of the predictors.

    Parameters
    ----------
    {formula_and_data}
    rank : int or sequence, optional
        The rank of the matrix of slopes, or its candidates. Left out, it is cross-validated,
        or with ``select="bartlett"`` it is the first that Bartlett's test accepts at 5%.
    estimator : {"ls", "ml"}, default "ls"
        Least squares, or maximum likelihood with correlated normal errors. The latter does not
        depend on the responses' units, and needs more rows than predictors and responses.
    delta : float, sequence or None, default 0
        A ridge penalty for least squares, which collinear or wide predictors need. None tunes it.
    {options}

    Returns
    -------
    ReducedRankResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator()
    >>> fit = ss.rrr("water + fat + protein ~ .", meats, rank=2, delta=1e-4, standardize=False)
    >>> fit.params.shape, fit.rank
    ((101, 3), 2)
    """
    return fit(ReducedRankResult, ReducedRank(rank, estimator, delta), formula, data, options)


@shared_options
def pcovr(
    formula: str,
    data: Any,
    *,
    alpha: Tunable = None,
    ncomp: Tunable = None,
    variance_ratio: Tunable = None,
    **options: Unpack[SharedOptions],
) -> FactorResult:
    """Fit principal covariates regression, whose factors both summarize X and predict Y.

    Parameters
    ----------
    {formula_and_data}
    alpha : float or sequence, optional
        The weight of the unexplained share of X, against 1 - α for that of Y. 1 is PCR, and 0
        is least squares of reduced rank. Left out, it is tuned jointly with ``ncomp``.
    ncomp : int or sequence, optional
        The number of factors, or its candidates. Left out, it is tuned from 0 to 20, and
        further if the best is at that end.
    variance_ratio : float or sequence, optional
        The noise variance of the predictors over that of the responses, which sets ``alpha`` to
        its maximum likelihood value. Both are on the fitted scale: see ``standardize`` and
        ``standardize_y``. A single response is not scaled.
    {options}

    Returns
    -------
    FactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.pcovr("activity ~ .", ss.datasets.qsar(), alpha=0.9, ncomp=2)  # simulated data
    >>> fit.scores.shape
    (27, 2)
    """
    return fit(FactorResult, PCovR(ncomp, alpha, variance_ratio), formula, data, options)


@shared_options
def curds_whey(
    formula: str,
    data: Any,
    *,
    shrinkage: Literal["gcv", "cv"] = "gcv",
    delta: Literal["gcv"] | Tunable = None,
    **options: Unpack[SharedOptions],
) -> CurdsWheyResult:
    """Fit curds and whey: shrink each canonical variate of the fit by how poorly it is predicted.

    Parameters
    ----------
    {formula_and_data}
    shrinkage : {"gcv", "cv"}, default "gcv"
        Whether the factors come from the GCV formula, or minimise the cross-validated error.
    delta : float, sequence or "gcv", optional
        The ridge penalty of the fit that is shrunk: a value, candidates to cross-validate, or
        "gcv". Left out, it is 0 if there are more rows than predictors and responses together,
        and "gcv" otherwise.
    {options}

    Returns
    -------
    CurdsWheyResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.curds_whey("water + fat + protein ~ .", ss.datasets.tecator(), delta="gcv")
    >>> fit.shrinkage.is_monotonic_decreasing
    True
    """
    method = CurdsWhey(shrinkage, delta)
    if shrinkage == "cv" and (rule := options.get("select")) not in (None, "min"):
        raise OptionError(
            f"shrinkage='cv' solves for the least error, so select={rule!r} has no say."
        )
    return fit(CurdsWheyResult, method, formula, data, options)

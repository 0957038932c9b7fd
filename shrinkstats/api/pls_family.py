"""Orthogonal and sparse partial least squares."""

from typing import Any, Unpack

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.opls import OPLS
from shrinkstats.methods.spls import SparsePLS
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.sparse_factors import SparseFactorResult


@shared_options
def opls(
    formula: str, data: Any, *, ncomp: Tunable = None, **options: Unpack[SharedOptions]
) -> FactorResult:
    """Fit orthogonal PLS: the predictions of `pls`, with factors that are easier to read.

    The first factor carries all that predicts the response, and the others are uncorrelated with
    it. With several responses, there is a predictive factor for each.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of factors, predictive and orthogonal together, or its candidates. Left out, it
        is tuned as for `pls`.
    {options}

    Returns
    -------
    FactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator()
    >>> fit = ss.opls("fat ~ snv(cols(850, 1050))", meats, ncomp=4, standardize=False)
    >>> fit.scores.corrwith(meats["fat"]).abs().round(2).tolist()
    [0.99, 0.0, 0.0, 0.0]
    """
    return fit(FactorResult, OPLS(ncomp), formula, data, options)


@shared_options
def spls(
    formula: str,
    data: Any,
    *,
    ncomp: Tunable = None,
    keep: Tunable = None,
    **options: Unpack[SharedOptions],
) -> SparseFactorResult:
    """Fit sparse PLS, in which each factor is built from only some of the predictors.

    A number fixes a parameter and a sequence lists its candidates. Those left out are tuned
    together, and the predictors are chosen again in every fold.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of factors. Left out, it is tuned from 0 to 10, and further if the best is at
        that end.
    keep : int or sequence, optional
        The number of predictors in each factor. With all of them, the fit is that of `pls`. Left
        out, it is tuned over eight values from 1 to all.
    {options}

    Returns
    -------
    SparseFactorResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.spls("tox ~ .", ss.datasets.wastewater(), ncomp=2, keep=3)  # simulated data
    >>> (fit.x_weights != 0).sum().tolist(), len(fit.selected) <= 6
    ([3, 3], True)
    """
    return fit(SparseFactorResult, SparsePLS(ncomp, keep), formula, data, options)

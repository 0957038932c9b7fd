"""Continuum regression."""

from typing import Any, Unpack

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.methods.continuum import Continuum
from shrinkstats.methods.grid import Tunable
from shrinkstats.results.continuum import ContinuumResult


@shared_options
def continuum(
    formula: str,
    data: Any,
    *,
    gamma: Tunable = None,
    ncomp: Tunable = None,
    **options: Unpack[SharedOptions],
) -> ContinuumResult:
    """Fit continuum regression, which runs from least squares through PLS to PCR.

    Each factor is the global maximum of R² × variance^γ among those uncorrelated with the earlier
    ones. With several responses, R² is replaced by the sum of squares explained in all of them:
    joint continuum regression.

    Parameters
    ----------
    {formula_and_data}
    gamma : float or sequence, optional
        From 0 (least squares) through 1 (PLS) to infinity (PCR). Left out, it is tuned over
        0, 0.03, 0.1, 0.25, 0.5, 1, 2 and infinity, jointly with ``ncomp``.
    ncomp : int or sequence, optional
        The number of factors, or its candidates. Left out, it is tuned from 0 to 20, and
        further if the best is at that end.
    {options}

    Returns
    -------
    ContinuumResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> fit = ss.continuum("tox ~ .", data, gamma=0.5, ncomp=1)
    >>> same = ss.lsrr("tox ~ .", data, delta=fit.ridge_constants.iloc[0])
    >>> bool((fit.params - same.params).abs().max() < 1e-9)
    True
    """
    return fit(ContinuumResult, Continuum(ncomp, gamma), formula, data, options)

"""The lasso, the elastic net, the group lasso and subset selection."""

from typing import Any, Literal, Unpack, overload

from shrinkstats.analysis.options import SharedOptions
from shrinkstats.api.families import OtherFamily, fit_generalized, is_gaussian
from shrinkstats.api.fitting import fit
from shrinkstats.api.signature import shared_options
from shrinkstats.generalized.methods import (
    GeneralizedElasticNet,
    GeneralizedLasso,
)
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.methods.grid import Tunable
from shrinkstats.methods.sparse.columnwise import ByColumn
from shrinkstats.methods.sparse.group_lasso import GroupLasso
from shrinkstats.methods.sparse.lasso import ElasticNet, Lasso
from shrinkstats.methods.sparse.subsets import BestSubset, Search
from shrinkstats.results.group_lasso import GroupLassoResult
from shrinkstats.results.sparse import LassoResult
from shrinkstats.results.subsets import SubsetResult


@overload
def lasso(
    formula: str,
    data: Any,
    *,
    lam: Tunable = None,
    budget: Tunable = None,
    relax: Tunable | bool = False,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: Literal["gaussian"] = "gaussian",
    **options: Unpack[SharedOptions],
) -> LassoResult: ...


@overload
def lasso(
    formula: str,
    data: Any,
    *,
    family: OtherFamily,
    lam: Tunable = None,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> GeneralizedResult: ...


@shared_options
def lasso(
    formula: str,
    data: Any,
    *,
    lam: Tunable = None,
    budget: Tunable = None,
    relax: Tunable | bool = False,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: str = "gaussian",
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> LassoResult | GeneralizedResult:
    """Fit the lasso: minimise RSS + lam * sum(abs(b)) over the scaled coefficients b.

    A number fixes the penalty and a sequence lists candidates. Left out, it is tuned. Every fit
    is the exact optimum, however collinear the predictors are.

    Parameters
    ----------
    {formula_and_data}
    lam : float or sequence, optional
        The penalty, from 0 (least squares) to infinity (the mean). It is 2n times glmnet's
        ``lambda`` and scikit-learn's ``alpha``.
    budget : float or sequence, optional
        The penalty as an upper bound on sum(abs(b)).
    relax : bool, float or sequence, default False
        The share of the shrinkage to undo, from 0 (the lasso) to 1 (least squares on the selected
        columns); glmnet's ``gamma`` is 1 - relax. True tunes it.
    adaptive : bool, default False
        Whether to weight each column's lasso penalty by the inverse size of its coefficient in a
        first ridge fit, which is made again in each fold.
    penalty_factor : mapping, optional
        What to multiply the penalty by, for the terms or columns named, as in ``{"Cu": 0.5}``.
        0 leaves a term unshrunk, and infinity leaves it out.
    lower, upper : float or mapping, optional
        Bounds on the penalized coefficients, in the units of ``params``: one for all, or by name.
        They must allow 0. ``lower=0`` keeps the coefficients from being negative.
    family : {"gaussian", "binomial", "poisson"}, default "gaussian"
        For a yes-or-no response, ``cbind(successes, failures)`` or a count, the deviance takes
        the place of RSS. ``budget`` and ``relax`` cannot then be given.
    event : optional
        Which of a binomial response's two labels counts as 1; by default the second in order.
    {options}

    Returns
    -------
    LassoResult
        With another family, a `GeneralizedResult`.

    See Also
    --------
    convert_penalty : The same penalty in glmnet, scikit-learn and statsmodels.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> fit = ss.lasso("tox ~ .", data, budget=0.5)
    >>> round(float(fit.params_std.abs().sum()), 6)
    0.5
    >>> fit.entry_order.index[0] in fit.selected
    True
    """
    own: dict[str, Any] = {"penalty_factor": penalty_factor, "lower": lower, "upper": upper}
    if not is_gaussian(family, event):
        method = GeneralizedLasso(family, event, lam, adaptive=adaptive, **own)
        return fit_generalized(method, formula, data, options, budget=budget, relax=relax)
    return fit(
        LassoResult, Lasso(lam, budget, relax, adaptive=adaptive, **own), formula, data, options
    )


@overload
def elastic_net(
    formula: str,
    data: Any,
    *,
    lam: Tunable = None,
    delta: Tunable = None,
    budget: Tunable = None,
    relax: Tunable | bool = False,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: Literal["gaussian"] = "gaussian",
    **options: Unpack[SharedOptions],
) -> LassoResult: ...


@overload
def elastic_net(
    formula: str,
    data: Any,
    *,
    family: OtherFamily,
    lam: Tunable = None,
    delta: Tunable = None,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> GeneralizedResult: ...


@shared_options
def elastic_net(
    formula: str,
    data: Any,
    *,
    lam: Tunable = None,
    delta: Tunable = None,
    budget: Tunable = None,
    relax: Tunable | bool = False,
    adaptive: bool = False,
    penalty_factor: ByColumn = None,
    lower: ByColumn = None,
    upper: ByColumn = None,
    family: str = "gaussian",
    event: Any = None,
    **options: Unpack[SharedOptions],
) -> LassoResult | GeneralizedResult:
    """Fit the elastic net: minimise RSS + lam * sum(abs(b)) + delta * sum(b**2).

    The coefficients b are on the scaled predictors. A number fixes a penalty and a sequence lists
    its candidates. Those left out are tuned together.

    Parameters
    ----------
    {formula_and_data}
    lam : float or sequence, optional
        The lasso penalty; 0 gives ridge regression.
    delta : float or sequence, optional
        The ridge penalty; 0 gives the lasso.
    budget : float or sequence, optional
        In place of ``lam``, an upper bound on sum(abs(b)).
    relax : bool, float or sequence, default False
        The share of the lasso penalty's shrinkage to undo; 1 gives ridge regression on the
        selected columns. True tunes it.
    adaptive : bool, default False
        Whether to weight each column's lasso penalty by the inverse size of its coefficient in a
        first ridge fit, which is made again in each fold.
    penalty_factor : mapping, optional
        What to multiply the penalty by, for the terms or columns named, as in ``{"Cu": 0.5}``.
        0 leaves a term unshrunk, and infinity leaves it out.
    lower, upper : float or mapping, optional
        Bounds on the penalized coefficients, in the units of ``params``: one for all, or by name.
        They must allow 0. ``lower=0`` keeps the coefficients from being negative.
    family : {"gaussian", "binomial", "poisson"}, default "gaussian"
        For a yes-or-no response, ``cbind(successes, failures)`` or a count, the deviance takes
        the place of RSS. ``budget`` and ``relax`` cannot then be given.
    event : optional
        Which of a binomial response's two labels counts as 1; by default the second in order.
    {options}

    Returns
    -------
    LassoResult
        With another family, a `GeneralizedResult`.

    See Also
    --------
    convert_penalty : The same penalties in glmnet, scikit-learn and statsmodels.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.elastic_net("tox ~ .", ss.datasets.wastewater(), delta=1)  # simulated data
    >>> list(fit.tuning)
    ['lam', 'delta']
    """
    own: dict[str, Any] = {"penalty_factor": penalty_factor, "lower": lower, "upper": upper}
    if not is_gaussian(family, event):
        method = GeneralizedElasticNet(family, event, lam, delta, adaptive=adaptive, **own)
        return fit_generalized(method, formula, data, options, budget=budget, relax=relax)
    net = ElasticNet(lam, budget, relax, delta, adaptive=adaptive, **own)
    return fit(LassoResult, net, formula, data, options)


@shared_options
def group_lasso(
    formula: str,
    data: Any,
    *,
    lam: Tunable = None,
    penalty_factor: ByColumn = None,
    **options: Unpack[SharedOptions],
) -> GroupLassoResult:
    """Fit the group lasso, in which a factor, a spline or a ``block()`` enters or leaves whole.

    It minimises RSS + lam * sum(sqrt(columns) * norm(b)) over the terms and blocks, where b holds
    one group's scaled coefficients. If every group has one column, that is the lasso.

    Parameters
    ----------
    {formula_and_data}
    lam : float or sequence, optional
        The penalty, from 0 (least squares) to infinity (the mean), or its candidates. Left out, it
        is tuned. It is 2n times gglasso's and adelie's ``lambda``, on equally scaled columns.
    penalty_factor : mapping, optional
        What to multiply the penalty by, for the terms or blocks named. 0 leaves one unshrunk, and
        infinity leaves it out.
    {options}

    Returns
    -------
    GroupLassoResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> ss.group_lasso("tox ~ poly(pH, 2) + block(Cu + Zn)", data, lam=0.1).selected
    ['poly(pH, 2)', 'block(Cu + Zn)']
    """
    return fit(GroupLassoResult, GroupLasso(lam, penalty_factor), formula, data, options)


@shared_options
def best_subset(
    formula: str,
    data: Any,
    *,
    size: Tunable = None,
    max_size: int | None = None,
    search: Search | None = None,
    marginality: bool = True,
    **options: Unpack[SharedOptions],
) -> SubsetResult:
    """Fit least squares on the best subset of the formula's terms.

    A factor's columns are one term, and an interaction enters only with its main effects. The
    search is repeated in every fold.

    Parameters
    ----------
    {formula_and_data}
    size : int or sequence, optional
        The number of terms, besides any that are unpenalized. Left out, it is tuned.
    max_size : int, optional
        The largest size to try.
    search : {"exhaustive", "forward", "backward"}, optional
        By default exhaustive where that is quick, and otherwise forward. An exhaustive search
        takes up to 60 terms if there are more rows than columns, or else a small ``max_size``.
    marginality : bool, default True
        False lets an interaction enter alone. The fit then depends on each factor's reference
        level, and on where each number's zero lies.
    {options}

    Returns
    -------
    SubsetResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.best_subset("tox ~ .", ss.datasets.wastewater(), select="bic")  # simulated data
    >>> fit.search, bool(fit.subsets["bic"].idxmin() == len(fit.selected))
    ('exhaustive', True)
    """
    return fit(
        SubsetResult, BestSubset(size, max_size, search, marginality), formula, data, options
    )

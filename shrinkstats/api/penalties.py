"""Translate penalties to and from other packages' conventions."""

from collections.abc import Sequence

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import facts
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.methods.sparse.bounded_ridge import BoundedRidge
from shrinkstats.methods.sparse.columnwise import Columnwise
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

_PEERS = {
    "glmnet": "glmnet",
    "scikit-learn": "scikit-learn",
    "sklearn": "scikit-learn",
    "statsmodels": "statsmodels",
    "mass": "MASS",
    "lars": "lars",
}


def convert_penalty(
    value: float | Sequence[float] | None,
    fit: Result | GeneralizedResult,
    *,
    to: str | None = None,
    from_: str | None = None,
) -> float | tuple[float, float]:
    """Translate a ridge, lasso or elastic net penalty to or from another package.

    Our objective is RSS + lam * sum(abs(b)) + delta * sum(b**2). The translated penalty gives the
    same fit on equally scaled predictors: glmnet and MASS standardize as we do by default,
    while scikit-learn, statsmodels and lars (``normalize=FALSE``) take the columns as they come.

    For glmnet, give ``penalty.factor`` the fit's factors, with 0 for each unpenalized column.
    glmnet rescales them to average 1, and the translated penalty allows for that.

    Parameters
    ----------
    value : float, pair or None
        The penalty; None takes the fit's own. For the elastic net it is a pair: our
        ``(lam, delta)``, glmnet's ``(lambda, alpha)``, or the others' ``(alpha, l1_ratio)``.
    fit : Result
        A ridge, lasso or elastic net fit of one response. It says which kind of penalty this is,
        and gives the number of rows and the spread of the response.
    to, from_ : {"glmnet", "scikit-learn", "statsmodels", "MASS", "lars"}
        The other package. Give one of the two.

    Returns
    -------
    float or pair

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.ridge("tox ~ .", ss.datasets.wastewater(), delta=1.9)  # 19 simulated rows
    >>> round(ss.convert_penalty(None, fit, to="statsmodels"), 6)
    0.1
    >>> round(ss.convert_penalty(0.2, fit, from_="statsmodels"), 6)
    3.8
    """
    if (to is None) == (from_ is None) or (value is None and to is None):
        raise OptionError("Give to='package' for our penalty, or a value with from_='package'.")
    names = _penalty_names(fit)
    factors = _factors(str(to or from_), names, fit)
    given = [fit.tuning[name] for name in names] if value is None else value
    values = np.atleast_1d(np.asarray(given))
    if values.shape != (len(names),) or values.dtype.kind not in "iuf" or not (values >= 0).all():
        kind = "a pair of numbers" if len(names) == 2 else "a number"
        raise OptionError(f"The penalty for this fit must be {kind} of at least 0, not {value!r}.")
    if len(names) == 1:
        return float(values[0] * factors[0] if to else values[0] / factors[0])
    if to:
        l1, l2 = (values * factors).tolist()
        return l1 + l2, l1 / (l1 + l2) if 0 < l1 < np.inf else float(l1 > 0)
    strength, share = values.tolist()
    if share > 1:
        raise OptionError(f"The second value is the lasso's share, from 0 to 1, not {share:g}.")
    return strength * share / factors[0], strength * (1 - share) / factors[1]


def _penalty_names(fit: Result | GeneralizedResult) -> tuple[str, ...]:
    penalties = {"ridge": ("delta",), "lasso": ("lam",), "elastic_net": ("lam", "delta")}
    penalties[BoundedRidge.tag()] = penalties["ridge"]
    method = view_of(fit).analysis.method.tag() if isinstance(fit, Result) else None
    if isinstance(fit, GeneralizedResult):
        return view_of(fit).analysis.method.penalties
    if method not in penalties or len(fit.responses) > 1:
        raise OptionError(
            "fit must be a ridge, lasso or elastic_net result for one response, without blocks."
        )
    return penalties[method]


def _factors(peer: str, names: tuple[str, ...], fit: Result | GeneralizedResult) -> list[float]:
    """Give what each of our penalties is multiplied by to become the peer's."""
    if peer.casefold() not in _PEERS:
        known = sorted(set(_PEERS.values()))
        raise OptionError(
            f"The package must be one of {known}, not {peer!r}.{suggestion(peer, known)}"
        )
    peer, sums = _PEERS[peer.casefold()], facts(view_of(fit).analysis)
    n = sums.total_weight
    per_row = {"lam": 1 / (2 * n), "delta": 1 / n}
    table = {
        # glmnet scales the response too, which changes only its ridge term.
        "glmnet": per_row | {"delta": float(np.sqrt(sums.tss[0] / n)) / n},
        "scikit-learn": {"delta": 1.0} if names == ("delta",) else per_row,
        "statsmodels": per_row,
        "MASS": {"delta": 1.0},
        "lars": {"lam": 0.5},
    }[peer]
    if isinstance(fit, GeneralizedResult):
        # The peers take half the mean deviance, but scikit-learn's logistic C is over half the sum.
        is_summed = peer == "scikit-learn" and fit.family == "binomial"
        if is_summed or peer in ("MASS", "lars"):
            hint = " LogisticRegression's C is 1/delta, or 2/lam." * is_summed
            raise OptionError(f"{peer} has no penalty of this kind for {fit.family} fits.{hint}")
        table = per_row
    if not set(names) <= table.keys():
        raise OptionError(f"{peer} does not fit {view_of(fit).analysis.method.name}.")
    if peer == "MASS" and view_of(fit).analysis.options.standardize is not True:
        raise OptionError("MASS always standardizes, so no penalty of its own matches this fit.")
    rescaling = _glmnet_rescaling(view_of(fit).analysis) if peer == "glmnet" else 1.0
    return [rescaling * table[name] for name in names]


def _glmnet_rescaling(analysis: Analysis) -> float:
    """Give the mean penalty factor, which glmnet divides by. It counts an infinite one as 1."""
    recipe, method = analysis.recipe, analysis.method
    if not recipe.intercept and analysis.options.standardize is True:
        raise OptionError(
            "Without an intercept, glmnet scales each column by its standard deviation and this "
            "fit by its root mean square, so no penalty matches. Use standardize=False in both; or "
            "give this fit glmnet's scales, as standardize=dict(X.std(ddof=0))."
        )
    if getattr(method, "adaptive", False):
        raise OptionError(
            "glmnet has no adaptive lasso, so no penalty of its own matches this fit."
        )
    factors = (~recipe.unpenalized).astype(float)
    if isinstance(method, Columnwise) and (given := method.factors_given) is not None:
        factors[~recipe.unpenalized] = np.where(np.isinf(given), 1.0, given)
    if not factors.any():
        raise OptionError("Every penalty factor is 0, so the fit has no penalty to translate.")
    return float(factors.mean())

"""Charts of what shrinkage does: its factors, its bias and variance, and ridge's posterior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.posterior import posterior_law
from shrinkstats.analysis.priors import (
    has_several_priors,
)
from shrinkstats.display.plots import curves
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.style import number_label
from shrinkstats.errors import OptionError, UnavailableError, suggestion
from shrinkstats.formula.recipe import check_measured
from shrinkstats.inference.risk import bias_and_variance
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

_MOST_DENSITIES = 5
_POINTS = 200


def factors(one: Result) -> Chart:
    """Chart the shrinkage factors against the eigenvalues."""
    eigenvalues, kept = one.shrinkage_factors.to_numpy().T
    if not np.isfinite(kept).any():
        raise UnavailableError("No predictor varies, so there are no directions to shrink.")
    return Chart(
        "Shrinkage factors",
        lambda ax: curves.shrinkage_factors(ax, eigenvalues, kept),
        "The share of the least squares slope that is kept along each principal direction of the "
        "predictors. Least squares keeps 1 throughout.",
    )


def require_one_prior(one: Result) -> None:
    """Refuse to draw along δ where there are several."""
    if has_several_priors(view_of(one).analysis):
        raise UnavailableError(
            "This plot follows a single delta, and the fit has one for each block. See "
            "variance_components, plot.coefficients() and plot.effect()."
        )


def bias_variance(one: Result) -> Chart:
    """Chart ridge's estimated squared bias and variance against δ."""
    require_one_prior(one)
    law, chosen = (
        posterior_law(view_of(one).analysis, True),
        estimate(view_of(one).analysis).tuning["delta"],
    )
    if not len(law.geometry.d) or np.isinf(law.inflation):
        raise UnavailableError("Estimating bias and variance needs 4 rows and a varying predictor.")
    middle = law.deltas[np.searchsorted(np.cumsum(law.weights), 0.5)]
    anchors = [middle, *[chosen] * (0 < chosen < np.inf)]
    deltas = np.geomspace(min(anchors) / 300, max(anchors) * 300, _POINTS)
    bias, variance = bias_and_variance(law, deltas)
    label = f"δ = {number_label(chosen)}"
    return Chart(
        "Estimated bias and variance",
        lambda ax: curves.risk_curves(ax, deltas, bias, variance, chosen, label),
        "Squared bias and variance of the scaled coefficients against δ, within the directions "
        "that the data span. The unknown coefficients and error variance are averaged over "
        "their posterior.",
    )


def posterior(one: Result, terms: str | Sequence[str] | None = None) -> Chart:
    """Chart the common prior, and the posteriors of some coefficients, on the fitted scale."""
    require_one_prior(one)
    check_measured(view_of(one).analysis.recipe, "The posterior")
    analysis, law = view_of(one).analysis, posterior_law(view_of(one).analysis, None)
    if not 0 < law.prior_sd < np.inf:
        raise UnavailableError(
            "At a delta of 0 the prior is flat, and at infinity it is a point. Use another delta."
        )
    names, divisors = analysis.recipe.names, estimate(analysis).divisors
    shrunk = np.flatnonzero(~analysis.recipe.unpenalized & (estimate(analysis).sd > 0))
    if terms is None:
        means = law.coefficient_law(shrunk + 1).mean() * divisors[shrunk]
        columns = shrunk[np.argsort(-np.abs(means), kind="stable")[:_MOST_DENSITIES]]
    else:
        wanted = [terms] if isinstance(terms, str) else list(terms)
        for term in (term for term in wanted or [""] if term not in names[shrunk]):
            hint = suggestion(str(term), names[shrunk])
            raise OptionError(f"terms names {term!r}, which is not a penalized coefficient.{hint}")
        columns = names.get_indexer(pd.Index(wanted))
    laws, unit = law.coefficient_law(columns + 1), divisors[columns, None]
    reach = max(3 * law.prior_sd, np.abs(laws.interval(0.01) * unit).max())
    # A posterior can be far narrower than the prior, so each gets points of its own.
    low, high = (laws.interval(1e-4) * unit).T
    near = np.linspace(low, high, _POINTS // 2).clip(-reach, reach)
    x = np.union1d(np.linspace(-reach, reach, _POINTS), near)
    each = {
        str(names[column]): scipy.stats.t.pdf(x[:, None], laws.dof, center, scale) @ laws.weights
        for column, center, scale in zip(
            columns, laws.locations * unit, laws.scales * unit, strict=True
        )
    }
    prior = scipy.stats.norm.pdf(x, scale=law.prior_sd)
    return Chart(
        "Prior and posterior",
        lambda ax: curves.densities(ax, x, prior, each, "Coefficient on the fitted scale"),
        "The normal prior that all scaled coefficients share, at its estimated standard deviation, "
        "and the posteriors of the largest.",
    )

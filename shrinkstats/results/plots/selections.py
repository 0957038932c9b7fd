"""Which charts apply to a regression, and which go into its overview and its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import factor_model
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import ratio
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.style import shorten
from shrinkstats.results.base import Result
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.plots import distances, predictors, rows, shrinkage, tuning
from shrinkstats.results.plots.gallery import available
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.results.sparse import SparseResult

Maker = Callable[[Result], Chart]

MOST_RESPONSES = 6
_FACTOR_PLOTS = ("scores", "loadings", "biplot", "vip", "explained", "continuum")
_AUDIENCES: dict[str, tuple[type[Result], str]] = {
    **dict.fromkeys(_FACTOR_PLOTS, (FactorResult, "methods with latent factors, such as pls")),
    **dict.fromkeys(("bias_variance", "posterior"), (RidgeResult, "ridge")),
    "stability": (SparseResult, "methods that select predictors, such as lasso"),
}


def applies(name: str, fit: Result) -> bool:
    """Tell whether a plot is meant for this fit's method."""
    if name in ("cv", "path"):
        return bool(choice(fit._analysis).grid.columns)
    return name not in _AUDIENCES or isinstance(fit, _AUDIENCES[name][0])


def audience(name: str) -> str:
    """Say which methods a plot is meant for."""
    return _AUDIENCES[name][1]


def for_response(make: Maker, fit: Result, name: str) -> Chart:
    """Make one response's chart, which names it if there are others."""
    chart = make(fit[name])
    if len(fit.responses) == 1:
        return chart
    title = f"{shorten(name)}: {chart.title}"
    return replace(chart, title=title, caption=f"Response {name}. {chart.caption}")


def x_shares(fit: Result) -> pd.Series:
    """Give the share of the predictors' variance that each factor explains."""
    model = factor_model(fit._analysis)
    shares = ratio((model.loadings**2).sum(axis=0), np.array(model.x_squares))
    return pd.Series(shares, factor_labels(len(shares)))


def scores(
    fit: Result, factors: Sequence[int] | None = None, color: Any = None, new: Any = None
) -> Chart:
    """Chart a regression's scores."""
    colors = rows.color_of(fit[fit.responses[0]], color)
    return rows.scores(fit, colors, factors, new, x_shares(fit))


def overview(fit: Result) -> list[Chart]:
    """Pick the charts for a first look."""
    if len(fit.responses) > 1:
        return _charts(fit, [], [tuning.cv, predictors.coefficients, rows.predicted])
    second = scores if isinstance(fit, FactorResult) else tuning.path
    makers = [tuning.cv, second, predictors.coefficients, rows.predicted, rows.residuals, rows.qq]
    return _charts(fit, [], makers)


def for_report(fit: Result) -> list[Chart]:
    """Pick the charts that matter for the method."""
    shared: list[Maker] = [distances.outliers]
    each: list[Maker] = [predictors.coefficients, rows.predicted, rows.residuals]
    if isinstance(fit, FactorResult):
        shared = [scores, predictors.loadings, predictors.vip, *shared]
        shared += [tuning.continuum] * ("gamma" in choice(fit._analysis).grid)
    if len(fit.responses) == 1:
        each = [*[tuning.path] * (not isinstance(fit, FactorResult)), *each, rows.qq]
        each += [shrinkage.posterior, shrinkage.bias_variance] * isinstance(fit, RidgeResult)
    return _charts(fit, [tuning.cv], each) + _charts(fit, shared, [])


def _charts(fit: Result, shared: Sequence[Maker], each: Sequence[Maker]) -> list[Chart]:
    """Make what is available: ``shared`` charts once for a joint fit, the others by response."""
    once, apart = (shared, each) if fit._analysis.method.joint else ([], [*shared, *each])
    names = fit.responses[:MOST_RESPONSES]
    makers: list[Callable[[], Chart]] = [partial(make, fit) for make in once]
    return available(
        makers + [partial(for_response, make, fit, name) for name in names for make in apart]
    )

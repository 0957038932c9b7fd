"""Which charts apply to a regression, and which go into its overview and its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from shrinkstats.analysis.tuning import choice
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.style import shorten
from shrinkstats.plots import distances, latent, predictors, rows, shrinkage, tuning
from shrinkstats.plots.gallery import available
from shrinkstats.plots.spectra import has_spectra
from shrinkstats.results.base import Result
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.header import is_spectral
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.results.sparse import SparseResult
from shrinkstats.results.view import view_of

Maker = Callable[[Result], Chart]

MOST_RESPONSES = 6
_FACTOR_PLOTS = ("scores", "loadings", "biplot", "s_plot", "vip", "explained", "continuum")
_AUDIENCES: dict[str, tuple[type[Result], str]] = {
    **dict.fromkeys(_FACTOR_PLOTS, (FactorResult, "methods with latent factors, such as pls")),
    **dict.fromkeys(("bias_variance", "posterior", "sensitivity"), (RidgeResult, "ridge")),
    "stability": (SparseResult, "methods that select predictors, such as lasso"),
}


def applies(name: str, fit: Result) -> bool:
    """Tell whether a plot is meant for this fit's method."""
    if name == "spectra":
        return has_spectra(view_of(fit).analysis.recipe)
    if name in ("cv", "path"):
        return bool(choice(view_of(fit).analysis).grid.columns)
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


def overview(fit: Result) -> list[Chart]:
    """Pick the charts for a first look."""
    if len(fit.responses) > 1:
        each: list[Maker] = [tuning.cv, predictors.coefficients, rows.predicted]
        return _charts(fit, [], each + [distances.outliers] * is_spectral(view_of(fit).analysis))
    second = latent.regression_scores if isinstance(fit, FactorResult) else tuning.path
    last = distances.outliers if is_spectral(view_of(fit).analysis) else rows.qq
    makers = [tuning.cv, second, predictors.coefficients, rows.predicted, rows.residuals, last]
    return _charts(fit, [], makers)


def for_report(fit: Result) -> list[Chart]:
    """Pick the charts that matter for the method."""
    shared: list[Maker] = [distances.outliers]
    each: list[Maker] = [predictors.coefficients, rows.predicted, rows.residuals]
    if isinstance(fit, FactorResult):
        shared = [latent.regression_scores, predictors.loadings, predictors.vip, *shared]
        if "gamma" in choice(view_of(fit).analysis).grid:
            shared.append(tuning.continuum)
    if len(fit.responses) == 1:
        each.append(rows.qq)
        if not isinstance(fit, FactorResult):
            each.insert(0, tuning.path)
        if isinstance(fit, RidgeResult):
            each += [shrinkage.posterior, shrinkage.bias_variance]
    return _charts(fit, [tuning.cv], each) + _charts(fit, shared, [])


def for_test(fit: Result, test: Any) -> list[Chart]:
    """Pick the charts of a test set."""
    each: list[Maker] = [partial(rows.predicted, new=test), partial(tuning.cv, test=test)]
    return _charts(fit, [], each) + _charts(fit, [partial(distances.outliers, new=test)], [])


def _charts(fit: Result, shared: Sequence[Maker], each: Sequence[Maker]) -> list[Chart]:
    """Make what is available: ``shared`` charts once for a joint fit, the others by response."""
    once, apart = (shared, each) if view_of(fit).analysis.method.joint else ([], [*shared, *each])
    names = fit.responses[:MOST_RESPONSES]
    makers: list[Callable[[], Chart]] = [partial(make, fit) for make in once]
    return available(
        makers + [partial(for_response, make, fit, name) for name in names for make in apart]
    )

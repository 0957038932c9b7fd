"""The plots of a binomial or Poisson fit."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from shrinkstats.analysis.tuning import choice
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots import curves, points, style
from shrinkstats.display.plots.chart import Chart, show
from shrinkstats.display.plots.points import Cloud
from shrinkstats.display.plots.scales import Scale
from shrinkstats.errors import UnavailableError
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.generalized.scores import held_out, roc_curve
from shrinkstats.plots import predictors, rows, tuning
from shrinkstats.plots.gallery import Gallery, available
from shrinkstats.plots.sweeps import Sweep, words
from shrinkstats.results.view import view_of

_MOST_BINS, _LEAST_IN_BIN = 10, 10


class GeneralizedPlots(Gallery):
    """``fit.plot`` of a binomial or Poisson fit. Each plot takes ``ax`` and returns the axes.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> fit = ss.ridge("I(fat > 20) ~ protein", ss.datasets.tecator(), family="binomial")
    >>> fit.plot.roc(ax=Figure().add_subplot()).get_ylabel()
    'Share of events found'
    """

    def __init__(self, result: GeneralizedResult) -> None:
        self._fit = result

    def __call__(self, *, ax: Any = None) -> Any:
        """An overview."""
        analysis = view_of(self._fit).analysis
        return show(charts_of(self._fit), ax, f"{analysis.method.title}: {analysis.recipe.formula}")

    def cv(self, *, ax: Any = None) -> Any:
        """Held-out deviance against the penalty."""
        return show([_cv(self._fit)], ax)

    def path(self, *, ax: Any = None) -> Any:
        """The coefficients along the penalty."""
        return show([_path(self._fit)], ax)

    def coefficients(self, alpha: float = 0.05, *, terms: Any = None, ax: Any = None) -> Any:
        """Coefficients with any intervals, by name or wavelength."""
        return show([predictors.coefficients(cast(Any, self._fit), alpha, terms=terms)], ax)

    def calibration(self, *, ax: Any = None) -> Any:
        """Observed against held-out predicted means, in bins."""
        return show([_calibration(self._fit)], ax)

    def roc(self, *, ax: Any = None) -> Any:
        """The ROC curve of the held-out probabilities."""
        return show([_roc(self._fit)], ax)

    def residuals(self, *, ax: Any = None) -> Any:
        """Deviance residuals against the linear predictor."""
        return show([_residuals(self._fit)], ax)


def charts_of(fit: GeneralizedResult) -> list[Chart]:
    """Make the charts that apply, for the overview and the report."""
    makers: list[Callable[[Any], Chart]]
    makers = [_cv, _path, predictors.coefficients, _calibration, _roc, _residuals]
    return available(partial(make, fit) for make in makers)


def _sweep(fit: GeneralizedResult) -> Sweep:
    analysis = view_of(fit).analysis
    sweep = Sweep(analysis, choice(analysis).grid, choice(analysis).index, True)
    if not sweep.varied:
        raise UnavailableError("The penalty was fixed, so there is no curve to draw.")
    return sweep


def _cv(fit: GeneralizedResult) -> Chart:
    sweep = _sweep(fit)
    name = sweep.varied[0]
    along = sweep.through_choice([name])
    table, chosen = fit.cv_table.iloc[along], int(np.searchsorted(along, sweep.chosen))
    scale, label = Scale.of(words(name)[1], sweep.grid[name][along]), sweep.describe([name])
    error, se = table["deviance"].to_numpy(), table["se"].to_numpy()
    return Chart(
        f"Cross-validation{sweep.held([name])}",
        lambda ax: curves.error_curve(ax, scale, error, se, chosen, label, "Mean deviance"),
        f"Held-out deviance against the {words(name)[0]}, ± one standard error.",
    )


def _path(fit: GeneralizedResult) -> Chart:
    _sweep(fit)
    return tuning.path(cast(Any, fit))


def _calibration(fit: GeneralizedResult) -> Chart:
    tuning.require_folds(view_of(fit).analysis)
    outcomes, eta = held_out(view_of(fit).analysis)
    count = int(np.clip(len(eta) // _LEAST_IN_BIN, 2, _MOST_BINS))
    edges = np.unique(np.quantile(eta, np.arange(1, count) / count))
    bins = np.unique(np.searchsorted(edges, eta), return_inverse=True)[1]
    predicted, observed = (
        np.bincount(bins, outcomes.weights * values) / np.bincount(bins, outcomes.weights)
        for values in (outcomes.family.mean(eta), outcomes.y)
    )
    what = "probability" if fit.family == "binomial" else "count"

    def draw(ax: Any) -> None:
        points.scatter(ax, [Cloud(predicted, observed)], (f"Held-out {what}", "Observed mean"))
        ax.axline((predicted[0], predicted[0]), slope=1, color=style.FAINT, zorder=0)

    caption = f"The observed mean against the mean held-out {what}, in bins of equal size."
    return Chart("Calibration", draw, caption)


def _roc(fit: GeneralizedResult) -> Chart:
    if fit.family != "binomial":
        raise UnavailableError("A ROC curve needs family='binomial'.")
    tuning.require_folds(view_of(fit).analysis)
    false, true = roc_curve(*held_out(view_of(fit).analysis))

    def draw(ax: Any) -> None:
        ax.plot([0, 1], [0, 1], color=style.FAINT)
        ax.plot(false, true, color=style.COLORS[0])
        ax.set(xlabel="Share of non-events flagged", ylabel="Share of events found")

    title = f"ROC curve, AUC = {format_fixed(fit.auc)}"
    return Chart(title, draw, "The ROC curve of the held-out probabilities.")


def _residuals(fit: GeneralizedResult) -> Chart:
    cloud = Cloud(fit.predict(scale="link").to_numpy(), fit.resid_deviance.to_numpy())
    return rows.row_chart(
        "Residuals",
        lambda ax: points.residuals(ax, cloud, ("Linear predictor", "Deviance residual"), []),
        "Deviance residuals against the linear predictor.",
        len(cloud.x),
    )

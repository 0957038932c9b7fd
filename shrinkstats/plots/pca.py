"""The plots of a principal component analysis."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from shrinkstats.analysis.tuning import choice
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.display.plots import curves
from shrinkstats.display.plots.chart import Chart, show
from shrinkstats.display.plots.scales import Scale
from shrinkstats.errors import UnavailableError
from shrinkstats.plots import distances, latent, predictors, spectra
from shrinkstats.plots.colors import color_of
from shrinkstats.plots.gallery import Gallery, available
from shrinkstats.plots.predictors import MOST_TERMS
from shrinkstats.results.view import view_of

_LEAST_IN_SCREE = 10


class PCAPlots(Gallery):
    """``pca(...).plot``. Each plot takes ``ax``, and returns the axes that it drew on.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> fit = ss.pca("~ cols(850, 1050)", ss.datasets.tecator(), standardize=False)
    >>> fit.plot.scores(color="fat", ax=Figure().add_subplot()).get_xlabel()
    'Factor 1 (98.7% of X)'
    """

    def __init__(self, result: PCAResult) -> None:
        self._fit = result

    def __call__(self, *, ax: Any = None) -> Any:
        """An overview: explained variance, scores, loadings and outliers."""
        return show(overview(self._fit), ax, f"Principal component analysis: {self._fit.formula}")

    def explained(self, *, ax: Any = None) -> Any:
        """The cumulative share of variance, in sample and held out."""
        return show([_explained(self._fit)], ax)

    def cv(self, *, ax: Any = None) -> Any:
        """The held-out error of reconstruction against the number of components."""
        return show([_cv(self._fit)], ax)

    def scores(
        self,
        factors: Sequence[int] | None = None,
        *,
        color: Any = None,
        new: Any = None,
        ax: Any = None,
    ) -> Any:
        """Two components' scores, coloured by a column or values, with those of any new rows."""
        return show([_scores(self._fit, factors, color, new)], ax)

    def loadings(
        self,
        factors: int | Sequence[int] | None = None,
        *,
        max_terms: int | None = MOST_TERMS,
        ax: Any = None,
    ) -> Any:
        """The loadings of some components, by default the first three."""
        return show([predictors.loadings(self._fit, factors, max_terms)], ax)

    def biplot(self, factors: Sequence[int] | None = None, *, ax: Any = None) -> Any:
        """Two components' scores and loadings."""
        fit = _with_a_plane(self._fit)
        return show([latent.biplot(fit, factors, fit.variances / fit.variances.sum())], ax)

    def outliers(self, new: Any = None, alpha: float = 0.05, *, ax: Any = None) -> Any:
        """T² and Q over their limits, for the rows used or for new ones."""
        return show([distances.outliers(self._fit, new, alpha)], ax)

    def contributions(
        self, row: Any = None, *, max_terms: int | None = MOST_TERMS, ax: Any = None
    ) -> Any:
        """Each column's part in a row's distances; by default, the farthest row's."""
        return show([distances.contributions(self._fit, row, max_terms)], ax)

    def spectra(self, color: Any = None, *, ax: Any = None) -> Any:
        """The raw and the pretreated spectra, coloured by a column or values."""
        return show(spectra.spectra(view_of(self._fit).analysis.study.design, color), ax)

    def _names(self) -> list[str]:
        has_spectra = spectra.has_spectra(view_of(self._fit).analysis.recipe)
        return [name for name in super()._names() if has_spectra or name != "spectra"]


def overview(fit: PCAResult) -> list[Chart]:
    """Pick the charts for a first look."""
    makers: list[Callable[[PCAResult], Chart]] = [_explained, _scores, predictors.loadings]
    return available(partial(make, fit) for make in [*makers, distances.outliers])


def _explained(fit: PCAResult) -> Chart:
    cumulative = (fit.variances.cumsum() / fit.variances.sum())[
        : max(fit.ncomp + 2, _LEAST_IN_SCREE)
    ]
    lines = {"in sample": cumulative.to_numpy()}
    if view_of(fit).analysis.options.cv is not False:
        q2 = fit.components["q2"].combine_first(fit.cv_table.set_index("ncomp")["q2"])
        # Far below zero, Q² would squash the rest of the chart.
        lines["held out (Q²)"] = q2.reindex(cumulative.index).where(lambda v: v > -0.5).to_numpy()
    counts, names = cumulative.index.to_numpy(), ("Number of components", "Share of variance")
    return Chart(
        "Explained variance (ring: kept)",
        lambda ax: curves.by_count(ax, counts, lines, *names, chosen=[fit.ncomp]),
        "The share of the variance that the first components explain, and the share that they "
        "predict in held-out rows, each cell from the rest of its row.",
    )


def _cv(fit: PCAResult) -> Chart:
    tuned = choice(view_of(fit).analysis)
    if tuned.rule is None:
        raise UnavailableError("ncomp was given, so there is no curve; see plot.explained().")
    table, label = fit.cv_table, f"components = {fit.ncomp}"
    scale = Scale.of("Number of components", table["ncomp"].to_numpy())
    error, se = np.transpose(table[["error", "se"]].to_numpy())
    return Chart(
        "Cross-validation",
        lambda ax: curves.error_curve(
            ax, scale, error, se, tuned.index, label, "Share not reconstructed"
        ),
        "The held-out error of reconstruction against the number of components.",
    )


def _scores(
    fit: PCAResult, factors: Sequence[int] | None = None, color: Any = None, new: Any = None
) -> Chart:
    colors, fit = color_of(view_of(fit).analysis.study.design, color), _with_a_plane(fit)
    return latent.scores(fit, colors, factors, new, fit.variances / fit.variances.sum())


def _with_a_plane(fit: PCAResult) -> PCAResult:
    """Give at least two components, since a map shows the rows even if they predict nothing."""
    return fit if fit.ncomp >= 2 else fit.refit(ncomp=2)

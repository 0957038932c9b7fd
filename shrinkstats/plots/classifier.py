"""The plots of PLS discriminant analysis and SIMCA."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.classification.class_folds import method_of
from shrinkstats.classification.plsda import plsda_choice
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import Classifier, Kind
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots import curves, points, profiles
from shrinkstats.display.plots.chart import Chart, show
from shrinkstats.display.plots.points import Cloud
from shrinkstats.display.plots.scales import Scale
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.plots import distances, latent, predictors, rows, spectra
from shrinkstats.plots.gallery import Gallery, available
from shrinkstats.plots.predictors import MOST_TERMS
from shrinkstats.plots.tuning import require_folds
from shrinkstats.results.view import view_of

_PLSDA_ONLY = ("scores", "loadings", "biplot", "vip")
_SIMCA_ONLY = ("distances", "coomans")
_ERRORS = {
    "training": "balanced_error",
    "cv": "balanced_error_cv",
    "nested": "balanced_error_nested",
}
_KINDS = {"cv": "Cross-validated", "nested": "Nested", "training": "Training"}
_CLASSES_IN_OVERVIEW = 4


class ClassifierPlots(Gallery):
    """The plots of a classifier. Each takes ``ax``, and returns the axes that it drew on.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> data = ss.datasets.wastewater().eval("acid = pH < pH.median()")
    >>> fit = ss.plsda("acid ~ tox + Cu + Zn", data)
    >>> fit.plot.confusion(ax=Figure().add_subplot()).get_ylabel()
    'True class'
    """

    def __init__(self, result: Classifier) -> None:
        self._fit = result

    def __call__(self, *, ax: Any = None) -> Any:
        """An overview: the tuning, the confusion table, and how the classes separate."""
        fit = self._fit
        makers: list[Callable[[], Chart]] = [partial(_cv, fit), partial(_confusion, fit, None)]
        if isinstance(fit, SIMCAResult):
            makers += [
                partial(_distances, fit, k, None) for k in fit.classes[:_CLASSES_IN_OVERVIEW]
            ]
        else:
            makers += [lambda: latent.scores(fit, fit.observed), partial(predictors.vip, fit)]
        return show(available(makers), ax, f"{view_of(fit).analysis.method.title}: {fit.formula}")

    def cv(self, *, ax: Any = None) -> Any:
        """Cross-validated error against the number of factors; for SIMCA, of each class."""
        return show([_cv(self._fit)], ax)

    def spectra(self, color: Any = None, *, ax: Any = None) -> Any:
        """The raw and the pretreated spectra, by class or by the column or values in ``color``."""
        return show(spectra.spectra(view_of(self._fit).analysis.study.design, color), ax)

    def confusion(self, kind: Kind | None = None, *, ax: Any = None) -> Any:
        """The confusion table: cross-validated, or of kind "nested" or "training"."""
        return show([_confusion(self._fit, kind)], ax)

    def scores(
        self, factors: Sequence[int] | None = None, *, new: Any = None, ax: Any = None
    ) -> Any:
        """Two factors' scores by class, with those of any new rows."""
        fit = self._fit_for("scores")
        return show([latent.scores(fit, fit.observed, factors, new)], ax)

    def loadings(
        self,
        factors: int | Sequence[int] | None = None,
        *,
        max_terms: int | None = MOST_TERMS,
        ax: Any = None,
    ) -> Any:
        """The loadings of some factors, by default the first three."""
        return show([predictors.loadings(self._fit_for("loadings"), factors, max_terms)], ax)

    def biplot(self, factors: Sequence[int] | None = None, *, ax: Any = None) -> Any:
        """Two factors' scores and loadings."""
        return show([latent.biplot(self._fit_for("biplot"), factors)], ax)

    def vip(self, *, max_terms: int | None = MOST_TERMS, ax: Any = None) -> Any:
        """Variable importance in projection."""
        return show([predictors.vip(self._fit_for("vip"), max_terms)], ax)

    def distances(self, label: Any = None, new: Any = None, *, ax: Any = None) -> Any:
        """T² and Q under the model of one class, by default the first."""
        fit = self._fit_for("distances")
        return show([_distances(fit, fit.classes[0] if label is None else label, new)], ax)

    def coomans(
        self, labels: Sequence[Any] | None = None, new: Any = None, *, ax: Any = None
    ) -> Any:
        """The distances from two classes, by default the first two."""
        fit = self._fit_for("coomans")
        return show([_coomans(fit, fit.classes[:2] if labels is None else labels, new)], ax)

    def _names(self) -> list[str]:
        foreign = _PLSDA_ONLY if isinstance(self._fit, SIMCAResult) else _SIMCA_ONLY
        lacking = () if spectra.has_spectra(view_of(self._fit).analysis.recipe) else ("spectra",)
        return [name for name in super()._names() if name not in (*foreign, *lacking)]

    def _fit_for(self, name: str) -> Any:
        if name not in self._names():
            raise UnavailableError(
                f"plot.{name} is for {'plsda' if name in _PLSDA_ONLY else 'simca'}, not for "
                f"{view_of(self._fit).analysis.method.name}. "
                f"Its plots are {', '.join(self._names())}."
            )
        return self._fit


def _cv(fit: Any) -> Chart:
    require_folds(view_of(fit).analysis)
    table, caption = fit.cv_table, "Cross-validated error against the number of factors."
    if len(table) == len(view_of(fit).analyses):
        raise UnavailableError("ncomp was given, so there is no curve to draw.")
    if isinstance(fit, PLSDAResult):
        scale = Scale.of("Number of factors", table["ncomp"].to_numpy())
        error, se = table["error"].to_numpy(), table["se"].to_numpy()
        chosen, label = plsda_choice(view_of(fit).analysis).index, f"factors = {fit.ncomp}"
        return Chart(
            "Cross-validation",
            lambda ax: curves.error_curve(ax, scale, error, se, chosen, label, "Error rate"),
            caption,
        )
    wide = table.pivot(index="ncomp", columns="class", values="error").reindex(columns=fit.classes)
    lines = {str(label): values.to_numpy() for label, values in wide.items()}
    names = ("Number of components", "1 − (sensitivity + specificity)/2")
    counts, rings = wide.index.to_numpy(), fit.ncomp.to_list()
    return Chart(
        "Cross-validation (rings: chosen)",
        lambda ax: curves.by_count(ax, counts, lines, *names, chosen=rings),
        caption,
    )


def _confusion(fit: Classifier, kind: Kind | None) -> Chart:
    kind = kind or ("training" if view_of(fit).analysis.options.cv is False else "cv")
    table = fit.confusion(kind)
    true, assigned = list(map(str, table.index)), list(map(str, table.columns))
    counts, axes = table.to_numpy(float).round(1), ("Predicted class", "True class")
    return Chart(
        f"{_KINDS[kind]} balanced error {format_fixed(getattr(fit, _ERRORS[kind]))}",
        lambda ax: profiles.counts_table(ax, counts, true, assigned, axes),
        "Rows by true and predicted class, shaded by their share of the true class.",
    )


def _distances(fit: SIMCAResult, label: Any, new: Any) -> Chart:
    t2, q = distances.relative(fit.distances(new)[_known_class(fit, label)])
    summed = method_of(view_of(fit).analysis).distance == "combined"
    return _map(fit, f"Model of {shorten(label)}", t2, q, distances.AXES, new, summed=summed)


def _coomans(fit: SIMCAResult, labels: Sequence[Any], new: Any) -> Chart:
    if not pd.api.types.is_list_like(labels) or len(labels) != 2:
        raise OptionError(f"A Coomans plot needs a pair of classes, not {labels!r}.")
    table = fit.distances(new)
    x, y = (table[_known_class(fit, label)]["distance"].to_numpy() for label in labels)
    across, up = (f"Distance from {shorten(label)} ÷ limit" for label in labels)
    return _map(fit, "Coomans plot", x, y, (across, up), new)


def _map(
    fit: SIMCAResult,
    title: str,
    x: Floats,
    y: Floats,
    axes: tuple[str, str],
    new: Any,
    *,
    summed: bool = False,
) -> Chart:
    clouds = rows.grouped(x, y, fit.observed) if new is None else [Cloud(x, y)]
    return rows.row_chart(
        title,
        lambda ax: points.distance_map(ax, clouds, axes, summed=summed),
        "Distances over their limits. A class accepts the rows that lie inside its dashed line.",
        len(x),
    )


def _known_class(fit: SIMCAResult, label: Any) -> Any:
    if label not in list(fit.classes):
        raise OptionError(f"The classes are {list(fit.classes)}, not {label!r}.")
    return label

"""The plots of PLS discriminant analysis and SIMCA."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from shrinkstats.classification.comparison import ClassifierComparison
from shrinkstats.classification.plsda import plsda_choice
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import Classifier, Kind
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots import curves, profiles
from shrinkstats.display.plots.chart import Chart, height_for, show
from shrinkstats.display.plots.scales import Scale
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.plots import distances, latent, predictors, simca, spectra
from shrinkstats.plots.gallery import Gallery, available
from shrinkstats.plots.predictors import MOST_TERMS
from shrinkstats.plots.s_plot import s_plot
from shrinkstats.plots.tuning import require_folds
from shrinkstats.results.view import view_of

_PLSDA_ONLY = ("biplot", "s_plot", "vip")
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
        return show(overview(fit), ax, f"{view_of(fit).analysis.method.title}: {fit.formula}")

    def cv(self, *, ax: Any = None) -> Any:
        """Cross-validated error against the number of factors; for SIMCA, of each class."""
        return show([_cv(self._fit)], ax)

    def spectra(self, color: Any = None, *, ax: Any = None) -> Any:
        """The raw and the pretreated spectra, by class or by the column or values in ``color``."""
        return show(spectra.spectra(view_of(self._fit).analysis.study.design, color), ax)

    def confusion(self, kind: Kind | Any = None, *, ax: Any = None) -> Any:
        """The confusion table: cross-validated, "nested", "training", or of a test set."""
        return show([confusion(self._fit, kind)], ax)

    def outliers(self, new: Any = None, alpha: float | None = None, *, ax: Any = None) -> Any:
        """T² and Q over their limits, for the rows used or for new ones."""
        return show([outliers(self._fit, new, alpha)], ax)

    def contributions(
        self, row: Any = None, *, max_terms: int | None = MOST_TERMS, ax: Any = None
    ) -> Any:
        """Each predictor's part in a row's distances; by default, the farthest row's."""
        return show([distances.contributions(self._fit, row, max_terms)], ax)

    def scores(
        self,
        factors: Sequence[int] | None = None,
        *,
        new: Any = None,
        label: Any = None,
        ax: Any = None,
    ) -> Any:
        """Two factors' scores by class, with any new rows; for SIMCA, in the model of ``label``."""
        fit = self._fit
        if isinstance(fit, SIMCAResult):
            return show([simca.scores(fit, label, factors, new)], ax)
        _check_no_label(label)
        return show([latent.scores(fit, fit.observed, factors, new)], ax)

    def loadings(
        self,
        factors: int | Sequence[int] | None = None,
        *,
        label: Any = None,
        max_terms: int | None = MOST_TERMS,
        ax: Any = None,
    ) -> Any:
        """The loadings of the first three factors, or others; for SIMCA, those of ``label``."""
        if isinstance(self._fit, SIMCAResult):
            return show([simca.loadings(self._fit, label, factors, max_terms)], ax)
        _check_no_label(label)
        return show([predictors.loadings(self._fit, factors, max_terms)], ax)

    def biplot(self, factors: Sequence[int] | None = None, *, ax: Any = None) -> Any:
        """Two factors' scores and loadings."""
        return show([latent.biplot(self._fit_for("biplot"), factors)], ax)

    def s_plot(self, factor: int = 1, *, ax: Any = None) -> Any:
        """Each predictor's covariance with a factor's scores, against its correlation with them."""
        return show([s_plot(self._fit_for("s_plot"), factor)], ax)

    def vip(self, *, max_terms: int | None = MOST_TERMS, ax: Any = None) -> Any:
        """Variable importance in projection."""
        return show([predictors.vip(self._fit_for("vip"), max_terms)], ax)

    def distances(self, label: Any = None, new: Any = None, *, ax: Any = None) -> Any:
        """T² and Q under the model of one class, by default the first."""
        fit = self._fit_for("distances")
        return show([simca.distance_map(fit, label, new)], ax)

    def coomans(
        self, labels: Sequence[Any] | None = None, new: Any = None, *, ax: Any = None
    ) -> Any:
        """The distances from two classes, by default the first two."""
        fit = self._fit_for("coomans")
        return show([simca.coomans(fit, labels, new)], ax)

    def _names(self) -> list[str]:
        foreign = _PLSDA_ONLY if isinstance(self._fit, SIMCAResult) else _SIMCA_ONLY
        lacking = () if spectra.has_spectra(view_of(self._fit).analysis.recipe) else ("spectra",)
        needs_two = ("coomans",) * (len(self._fit.classes) < 2)
        return [name for name in super()._names() if name not in (*foreign, *lacking, *needs_two)]

    def _fit_for(self, name: str) -> Any:
        if name in (_PLSDA_ONLY if isinstance(self._fit, SIMCAResult) else _SIMCA_ONLY):
            raise UnavailableError(
                f"plot.{name} is for {'plsda' if name in _PLSDA_ONLY else 'simca'}, not for "
                f"{view_of(self._fit).analysis.method.name}. "
                f"Its plots are {', '.join(self._names())}."
            )
        return self._fit


class ClassifierComparisonPlots(Gallery):
    """``compare(...).plot`` for classifiers. It takes ``ax``, and returns the axes."""

    def __init__(self, comparison: ClassifierComparison) -> None:
        self._comparison = comparison

    def __call__(self, *, ax: Any = None) -> Any:
        """The ranking."""
        return self.ranking(ax=ax)

    def ranking(self, *, ax: Any = None) -> Any:
        """Nested balanced errors, ± a standard error of the difference from the best."""
        return show([ranking(self._comparison)], ax)


def ranking(comparison: ClassifierComparison) -> Chart:
    """Chart the nested errors, best first."""
    table, labels = comparison.table, [shorten(label, 40) for label in comparison.fits]
    error, se = table["balanced_error_nested"].to_numpy(), table["se"].to_numpy()
    close = table["within_noise"].to_numpy(bool)
    return Chart(
        "Classification error",
        lambda ax: profiles.ranking(ax, labels, error, se, close, "Nested balanced error"),
        "Nested balanced errors, ± one standard error of the paired difference from the best fit.",
        height_for(int(1.5 * len(table)) + 2),
    )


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
    measure = "1 − (sensitivity + specificity)/2" if len(lines) > 1 else "Share not reconstructed"
    names = ("Number of components", measure)
    counts, rings = wide.index.to_numpy(), fit.ncomp.to_list()
    return Chart(
        "Cross-validation (rings: chosen)",
        lambda ax: curves.by_count(ax, counts, lines, *names, chosen=rings),
        caption,
    )


def confusion(fit: Classifier, kind: Kind | Any) -> Chart:
    """Chart one kind of confusion table, or that of a test set."""
    if kind is None:
        kind = "training" if view_of(fit).analysis.options.cv is False else "cv"
    table, title = fit.confusion(kind), "Test set"
    if isinstance(kind, str):
        title = f"{_KINDS[kind]} balanced error {format_fixed(getattr(fit, _ERRORS[kind]))}"
    true, assigned = list(map(str, table.index)), list(map(str, table.columns))
    counts, axes = table.to_numpy(float).round(1), ("Predicted class", "True class")
    return Chart(
        title,
        lambda ax: profiles.counts_table(ax, counts, true, assigned, axes),
        "Rows by true and predicted class, shaded by their share of the true class.",
    )


def outliers(fit: Classifier, new: Any = None, alpha: float | None = None) -> Chart:
    """Chart the outlier map."""
    if isinstance(fit, SIMCAResult):
        level = fit.alpha if alpha is None else alpha
        return distances.outliers(fit, new, level, summed=simca.is_summed(fit))
    return distances.outliers(fit, new, 0.05 if alpha is None else alpha)


def overview(fit: Classifier) -> list[Chart]:
    """Pick the charts for a first look."""
    makers: list[Callable[[], Chart]] = [partial(_cv, fit), partial(confusion, fit, None)]
    if not isinstance(fit, SIMCAResult):
        makers += [lambda: latent.scores(fit, fit.observed), partial(predictors.vip, fit)]
    elif len(fit.classes) == 1:
        makers[1:] = [partial(outliers, fit), partial(simca.scores, fit, None, None, None)]
        makers.append(partial(simca.loadings, fit, None, None, MOST_TERMS))
    else:
        shown = fit.classes[:_CLASSES_IN_OVERVIEW]
        makers += [partial(simca.distance_map, fit, label, None) for label in shown]
    return available(makers)


def _check_no_label(label: Any) -> None:
    if label is not None:
        raise OptionError("label is for simca; plsda has one set of factors for all the classes.")

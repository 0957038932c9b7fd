"""``fit.plot``: the plots of a regression."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from shrinkstats.display.plots.chart import Chart, show
from shrinkstats.errors import LimitError, UnavailableError
from shrinkstats.plots import (
    contents,
    distances,
    effects,
    latent,
    predictors,
    rows,
    shrinkage,
    spectra,
    tuning,
)
from shrinkstats.plots.gallery import Gallery
from shrinkstats.plots.predictors import MOST_TERMS
from shrinkstats.plots.s_plot import s_plot
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

_MOST_PANELS = 12


class Plots(Gallery):
    """The plots of a regression. Each takes ``ax``, and returns the axes that it drew on.

    With several responses, a plot that differs between them has a panel for each; ``ax`` and the
    value returned are then arrays. ``fit["y1"].plot`` draws one.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> fit = ss.ridge("tox ~ .", ss.datasets.wastewater())
    >>> fit.plot.cv(ax=Figure().add_subplot()).get_ylabel()
    'RMSECV'
    """

    def __init__(self, result: Result) -> None:
        self._fit = result

    def __call__(self, *, ax: Any = None) -> Any:
        """An overview: tuning, coefficients, predictions, residuals."""
        method, count = view_of(self._fit).analysis.method, len(self._fit.responses)
        charts = contents.overview(self._fit)
        some = f" (first {contents.MOST_RESPONSES} of {count} responses)"
        heading = method.title + some * (count > contents.MOST_RESPONSES)
        columns = len(charts) // min(count, contents.MOST_RESPONSES) if count > 1 else None
        return show(charts, ax, f"{heading}: {view_of(self._fit).analysis.recipe.formula}", columns)

    def cv(self, along: str | None = None, *, test: Any = None, ax: Any = None) -> Any:
        """Cross-validated error: a curve, or a surface.

        A fixed penalty or number of factors is shown among the values that tuning would try.

        Parameters
        ----------
        along
            A parameter's name, to draw its curve with the others held at their chosen values.
        test
            A table with the responses, whose error is drawn beside the curve.
        """
        return self._each(partial(tuning.cv, along=along, test=test), ax, shared=True)

    def path(self, along: str | None = None, *, ax: Any = None) -> Any:
        """The coefficient path, or ridge trace.

        Parameters
        ----------
        along
            The parameter to vary, if several were tuned.
        """
        return self._each(partial(tuning.path, along=along), ax)

    def spectra(self, color: Any = None, *, ax: Any = None) -> Any:
        """The raw spectra, and beside them the pretreated ones.

        Parameters
        ----------
        color
            A column's name, or a value for each row. By default the response.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.pls("fat ~ snv(cols(850, 1050))", ss.datasets.tecator(), ncomp=5)
        >>> [ax.get_title().splitlines()[0] for ax in fit.plot.spectra(color="water")]
        ['Raw spectra', 'Pretreated spectra']
        """
        design = view_of(self._fit).analysis.study.design
        return show(spectra.spectra(design, color, self._fit.responses[0]), ax)

    def coefficients(
        self,
        alpha: float = 0.05,
        *,
        standardized: bool | None = None,
        max_terms: int | None = MOST_TERMS,
        terms: Any = None,
        ax: Any = None,
    ) -> Any:
        """Coefficients with intervals, by name or wavelength.

        Parameters
        ----------
        alpha
            One less the intervals' level.
        standardized
            Whether to multiply each by its predictor's standard deviation. By default named
            predictors are, so that they can be compared, and a spectrum is not.
        max_terms
            How many of the largest to name; None names all. A spectrum is always complete.
        terms
            The coefficients to draw instead, as for ``summary``.
        """
        return self._each(
            lambda one: predictors.coefficients(one, alpha, standardized, max_terms, terms), ax
        )

    def effect(
        self,
        column: Any,
        by: Any = None,
        alpha: float = 0.05,
        *,
        residuals: bool = True,
        ax: Any = None,
    ) -> Any:
        """One column's partial effect, with its band and partial residuals.

        Parameters
        ----------
        column
            A column of the table, which moves through any transforms, splines and interactions.
        by
            Another column: there is a curve for each of its levels, or each of its quartiles.
        alpha
            One less the level of the pointwise limits.
        residuals
            Whether to draw the partial residuals, of at most 2,000 rows.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ols("tox ~ pH + ns(Zn, df=3)", ss.datasets.wastewater())
        >>> fit.plot.effect("Zn").get_ylabel()
        'Effect on tox'
        """
        return self._each(lambda one: effects.effect(one, column, by, alpha, residuals), ax)

    def predicted(self, new: Any = None, *, ax: Any = None) -> Any:
        """Predicted against observed, both fitted and held out.

        Parameters
        ----------
        new
            A test set with the response, to draw in place of the held-out predictions.
        """
        return self._each(partial(rows.predicted, new=new), ax)

    def residuals(self, *, held_out: bool = False, ax: Any = None) -> Any:
        """Residuals, or held-out ones, against predictions."""
        return self._each(partial(rows.residuals, use_held_out=held_out), ax)

    def qq(self, *, held_out: bool = False, ax: Any = None) -> Any:
        """Residuals, or held-out ones, against normal quantiles."""
        return self._each(partial(rows.qq, use_held_out=held_out), ax)

    def outliers(self, new: Any = None, alpha: float = 0.05, *, ax: Any = None) -> Any:
        """The T²-Q outlier map of the rows used, or of new rows."""
        return self._each(partial(distances.outliers, new=new, alpha=alpha), ax, shared=True)

    def contributions(
        self, row: Any = None, *, max_terms: int | None = MOST_TERMS, ax: Any = None
    ) -> Any:
        """Each predictor's part in one row's T² and Q.

        Parameters
        ----------
        row
            The label of a row used, or a table of one new row. By default, the farthest row used.
        max_terms
            How many of the largest to name.
        """
        return self._each(lambda fit: distances.contributions(fit, row, max_terms), ax, shared=True)

    def shrinkage(self, *, ax: Any = None) -> Any:
        """The shrinkage factor of each principal direction."""
        return self._each(shrinkage.factors, ax)

    def scores(
        self,
        factors: Sequence[int] | None = None,
        *,
        color: Any = None,
        new: Any = None,
        ax: Any = None,
    ) -> Any:
        """Two factors' scores, or one factor's against the response.

        Parameters
        ----------
        factors
            Their numbers, by default (1, 2).
        color
            A column's name, or a value for each row used. By default, the first response.
        new
            Further rows to draw.
        """
        self._require("scores")
        return self._each(
            lambda fit: latent.regression_scores(fit, factors, color, new), ax, shared=True
        )

    def loadings(
        self,
        factors: int | Sequence[int] | None = None,
        *,
        max_terms: int | None = MOST_TERMS,
        ax: Any = None,
    ) -> Any:
        """The loadings of some factors, by default the first three."""
        self._require("loadings")
        return self._each(lambda fit: predictors.loadings(fit, factors, max_terms), ax, shared=True)

    def biplot(self, factors: Sequence[int] | None = None, *, ax: Any = None) -> Any:
        """Two factors' scores, with the longest loadings."""
        self._require("biplot")
        return self._each(
            lambda fit: latent.biplot(fit, factors, latent.x_shares(fit)), ax, shared=True
        )

    def s_plot(self, factor: int = 1, *, ax: Any = None) -> Any:
        """Each predictor's covariance with a factor's scores, against its correlation with them."""
        self._require("s_plot")
        return self._each(partial(s_plot, factor=factor), ax, shared=True)

    def vip(self, *, max_terms: int | None = MOST_TERMS, ax: Any = None) -> Any:
        """Variable importance in projection."""
        self._require("vip")
        return self._each(partial(predictors.vip, max_terms=max_terms), ax, shared=True)

    def explained(self, *, ax: Any = None) -> Any:
        """R²X, R²Y and Q² against the number of factors."""
        self._require("explained")
        return self._each(latent.explained, ax, shared=True)

    def continuum(self, *, ax: Any = None) -> Any:
        """Cross-validated error from OLS through PLS to PCR."""
        self._require("continuum")
        return self._each(tuning.continuum, ax, shared=True)

    def bias_variance(self, *, ax: Any = None) -> Any:
        """Ridge's estimated bias and variance against δ."""
        self._require("bias_variance")
        return self._each(shrinkage.bias_variance, ax)

    def posterior(self, terms: str | Sequence[str] | None = None, *, ax: Any = None) -> Any:
        """Ridge's prior, and posteriors: by default the five largest."""
        self._require("posterior")
        return self._each(partial(shrinkage.posterior, terms=terms), ax)

    def sensitivity(self, term: Any, by: Any = None, alpha: float = 0.05, *, ax: Any = None) -> Any:
        """A ridge coefficient or effect, with its interval, across δ.

        Parameters
        ----------
        term
            A coefficient's label or a contrast; or else columns, as for ``effect``. A list is
            always columns that move together.
        by
            How far the columns move, as for ``effect``. Giving it makes ``term`` mean columns.
        alpha
            One less the intervals' level.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ridge("tox ~ .", ss.datasets.wastewater())
        >>> fit.plot.sensitivity(["Cu", "Zn"]).get_ylabel()
        'Cu + Zn'
        """
        self._require("sensitivity")
        return self._each(lambda one: effects.sensitivity(one, term, by, alpha), ax)

    def stability(
        self, subsamples: int = 100, *, max_terms: int | None = MOST_TERMS, ax: Any = None
    ) -> Any:
        """How often each predictor is selected in random halves of the rows."""
        self._require("stability")
        return self._each(lambda one: predictors.stability(one, subsamples, max_terms), ax)

    def _names(self) -> list[str]:
        return [name for name in super()._names() if contents.applies(name, self._fit)]

    def _require(self, name: str) -> None:
        if not contents.applies(name, self._fit):
            raise UnavailableError(
                f"plot.{name} is for {contents.audience(name)}, not for "
                f"{view_of(self._fit).analysis.method.name}. "
                f"Its plots are {', '.join(self._names())}."
            )

    def _each(self, make: Callable[[Result], Chart], ax: Any, shared: bool = False) -> Any:
        """Draw a panel for each response, or one that is ``shared`` by a joint fit."""
        fit = self._fit
        if len(fit.responses) == 1 or (shared and view_of(fit).analysis.method.joint):
            return show([make(fit)], ax)
        if len(fit.responses) > _MOST_PANELS:
            raise LimitError(
                f"{len(fit.responses)} responses are too many panels; the limit is {_MOST_PANELS}. "
                f"Draw one, as with fit[{fit.responses[0]!r}].plot."
            )
        return show([contents.for_response(make, fit, name) for name in fit.responses], ax)

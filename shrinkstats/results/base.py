"""The result of every regression method."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import coefficient_path, estimate
from shrinkstats.analysis.options import Options, unknown_option
from shrinkstats.analysis.own_rows import redone
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.display.console import printable
from shrinkstats.display.summary import Summary
from shrinkstats.errors import OptionError
from shrinkstats.results import broom, diagnostics, outlets, resampling, summaries
from shrinkstats.results.predictor import Predictor
from shrinkstats.results.responses import per_analysis, per_response
from shrinkstats.results.validation import CrossValidation
from shrinkstats.results.view import view_of

if TYPE_CHECKING:
    from shrinkstats.results.transfer import TransferredResult


class Result(Predictor):
    """A fitted regression. Members are computed when first used, and then kept."""

    @property
    @per_analysis
    def tuning(self) -> dict[str, float]:
        """The tuning parameters of this fit."""
        return dict(estimate(self._analysis).tuning)

    @property
    @per_response
    def rsquared_cv(self) -> float:
        """Cross-validated R², Q² = 1 - PRESS/TSS, at the chosen setting.

        After tuning it is a little optimistic; `rsquared_nested` is not.
        """
        return self._view.rsquared_cv

    @property
    @per_response
    def rmse_cv(self) -> float:
        """The root mean squared error of the held-out predictions."""
        return self._view.rmse_cv

    @property
    @per_response
    def rsquared_nested(self) -> float:
        """Q² with the tuning repeated in each outer fold; `rsquared_cv` if nothing was tuned."""
        return self._view.rsquared_nested

    @property
    @per_response
    def rsquared_nested_se(self) -> float:
        """The standard error of `rsquared_nested`, from its spread over the outer folds."""
        return self._view.rsquared_nested_se

    @property
    def cv(self) -> CrossValidation:
        """The cross-validation: ``.table``, ``.predictions`` and ``.folds``."""
        validation(self._analysis)
        return CrossValidation(self._view.places)

    @property
    @per_response
    def path(self) -> pd.DataFrame:
        """The coefficients of every candidate, a row each, indexed by its parameters."""
        coefficients = coefficient_path(self._analysis)[:, self._view.positions, self._column]
        frame = pd.DataFrame(coefficients, columns=self._view.labels())
        parameters = choice(self._analysis).grid.shown
        return (
            frame.set_index([pd.Index(v, name=k) for k, v in parameters.items()])
            if parameters
            else frame
        )

    @property
    @per_response
    def shrinkage_factors(self) -> pd.DataFrame:
        """Each principal direction's eigenvalue, and the share of its least squares slope kept."""
        return diagnostics.shrinkage_factors(self._analysis, self._column)

    @per_response
    def orthogonality(self) -> diagnostics.Orthogonality:
        """Check whether the residuals are orthogonal to the fit.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> check = ss.ridge("tox ~ .", ss.datasets.wastewater(), delta=2).orthogonality()
        >>> check.is_orthogonal, round(check.inner_product / check.expected, 8)
        (False, 1.0)
        """
        return diagnostics.orthogonality(self._analysis, self._column)

    def at(self, **tuning: Any) -> Self:
        """Give the result at other values of the tuning parameters, on the same rows and folds.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.pls("tox ~ .", ss.datasets.wastewater()).at(ncomp=1).tuning
        {'ncomp': 1}
        """
        own = self._analysis.method.parameters()
        for name in tuning.keys() - set(own):
            raise unknown_option(name, own)
        analyses = []
        for old in self._view.analyses:
            method = old.method.at(choice(old).chosen.setting(), tuning)
            if method.joint != old.method.joint:
                raise OptionError("That changes which responses share a model; use refit().")
            options = replace(old.options, select=None) if method.is_fixed() else old.options
            analyses.append(
                Analysis(old.study, old.recipe, options, replace(old.model, method=method))
            )
        return like(self, analyses)

    def refit(
        self, drop: Any = None, *, formula: Any = None, data: Any = None, **options: Any
    ) -> Self:
        """Repeat the analysis, tuning included, with other rows, terms, data or options.

        The remaining rows keep their folds unless an option about the folds is given.

        Parameters
        ----------
        drop
            Index labels of the rows to leave out. The summary lists them.
        formula
            Another formula. If its left side is ``.`` or absent, a dot stands for that side of the
            present formula, as in ``". ~ . - Cu + log(Cu)"``.
        data
            Another table. This works on a model that was saved without its rows too.
        **options
            New values for the method's parameters, or for the shared options. Weights, groups and
            the like name a column of the original table, or have a value for each of its rows.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data).refit(drop=data.index[:2]).nobs
        17.0
        """
        old = self._analysis
        own = old.method.parameters()
        tuning = {name: options.pop(name) for name in own if name in options}
        method = old.method.at({}, tuning) if tuning else old.method
        inherited = vars(old.options) | ({"select": None} if method.is_fixed() else {})
        settings = Options.of(inherited | options, own)
        return like(
            self, redone(self._view.analyses, method, drop, formula, data, settings, options)
        )

    def summary(
        self,
        yname: str | None = None,
        xname: list[str] | None = None,
        title: str | None = None,
        alpha: float = 0.05,
        *,
        nested: bool | None = None,
        max_terms: int | None = summaries.MOST_TERMS,
        terms: str | Sequence[str] | None = None,
    ) -> Summary:
        """Summarize the fit, with its cross-validated and nested R².

        Parameters
        ----------
        yname, xname, title
            Replacements for the response's name, the coefficients' names, and the title.
        alpha
            One less the intervals' level.
        nested
            Whether to run nested validation. By default it runs unless it would be slow.
        max_terms
            How many of the largest coefficients to show; None shows all. Selected terms are always
            shown, and by default a spectrum is shown by its bands.
        terms
            The coefficients to show instead: their labels, their terms, or wavelengths.

        Returns
        -------
        Summary
            Prints as text; has ``as_html``, ``as_latex``, ``as_markdown`` and ``as_csv``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> summary = ss.ridge("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), delta=1).summary()
        >>> summary.title
        'Ridge regression: tox ~ pH + Cu + Zn'
        """
        if xname is not None and len(xname) != len(self._view.positions):
            raise OptionError(
                f"xname has {len(xname)} names for {len(self._view.positions)} coefficients."
            )
        request = summaries.SummaryRequest(yname, xname, title, alpha, nested, max_terms, terms)
        return summaries.summarize(self._view, request)

    @per_analysis
    def permutation_test(
        self, n_permutations: int = 199, seed: int = 0
    ) -> resampling.PermutationTest:
        """Test that the response is unrelated to the predictors, repeating the tuning each time.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.pls("tox ~ .", ss.datasets.wastewater()).permutation_test(19).pvalue
        0.05
        """
        return resampling.permutation_test(self._view, n_permutations, seed)

    @per_response
    def bootstrap(
        self, n_resamples: int = 200, seed: int = 0, *, retune: bool = False
    ) -> resampling.Bootstrap:
        """Refit on rows drawn with replacement, to see how stable the coefficients are.

        Parameters
        ----------
        n_resamples, seed
            How many samples to draw, and their seed. Groups are drawn whole.
        retune
            Whether to repeat the tuning in each sample, or hold it at the fitted values.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ pH + Cu", ss.datasets.wastewater()).bootstrap(50).draws.shape
        (50, 3)
        """
        return resampling.bootstrap(self._view, n_resamples, seed, retune)

    def tidy(self, conf_int: bool = False, alpha: float = 0.05) -> pd.DataFrame:
        """Give a row for each coefficient, with the columns of R's broom.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> list(ss.ols("tox ~ pH", ss.datasets.wastewater()).tidy())
        ['term', 'estimate', 'std.error', 'statistic', 'p.value']
        """
        return broom.tidy(self, conf_int, alpha)

    def glance(self) -> pd.DataFrame:
        """Give a row of fit statistics for each response: broom's, the tuning, and validation.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ .", ss.datasets.wastewater()).glance()["nobs"].tolist()
        [19]
        """
        return broom.glance(self)

    def augment(
        self, new: Any = None, *, interval: bool = False, alpha: float = 0.05
    ) -> pd.DataFrame:
        """Add broom's columns (``.fitted``, ``.resid``, ...) to the rows used, or to new rows.

        ``interval`` adds prediction limits, ``.lower`` and ``.upper``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ".resid" in ss.ridge("tox ~ .", ss.datasets.wastewater()).augment()
        True
        """
        return broom.augment(self, new, interval, alpha)

    @property
    def plot(self) -> "outlets.Plots":
        """The plots: ``fit.plot()`` is an overview, and ``fit.plot.cv()`` one of many others."""
        gallery: outlets.Plots = outlets.plots(self)
        return gallery

    def adjust(
        self, standards: Any, method: Literal["bias", "slope"] = "bias", *, weights: Any = None
    ) -> "TransferredResult":
        """Give the fit with its predictions corrected by samples whose responses are known.

        Parameters
        ----------
        standards
            Three or more samples from the new instrument, site or batch, with their responses.
        method
            ``"bias"`` adds a constant; ``"slope"`` fits a straight line, and needs more standards.
        weights
            The standards' precision weights, as for `get_prediction`.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> adjusted = ss.ridge("tox ~ .", data[:12]).adjust(data[12:])
        >>> bool(abs(adjusted.validate(data[12:])["bias"]) < 1e-9)
        True
        """
        from shrinkstats.results import transfer

        return transfer.adjust(self._view, standards, method, weights)

    def transfer(
        self, source: Any, target: Any, method: Literal["bias", "epo", "pds"] | None = None
    ) -> "TransferredResult":
        """Give the fit for a second instrument, from the same samples measured on both.

        Parameters
        ----------
        source, target
            The samples on this fit's instrument, and on the other. They need no responses. Rows
            are paired by label if the tables have the same labels, and otherwise by position.
        method
            ``"bias"`` adds a constant, ``"epo"`` fits again without the directions in which the
            instruments differ, and ``"pds"`` maps each channel from a window of the other's. By
            default, whichever does best on held-out standards.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> first = ss.datasets.wastewater()
        >>> second = first.assign(Cu=1.2 * first["Cu"])
        >>> fit = ss.ridge("tox ~ .", first)
        >>> moved = fit.transfer(source=first[:8], target=second[:8])
        >>> bool((moved.predict(second) - fit.predict(first)).abs().max() < 1e-9)
        True
        """
        from shrinkstats.results import transfer

        return transfer.transfer(self._view, source, target, method)

    def report(self, path: str | PathLike[str], *, test: Any = None) -> None:
        """Write one self-contained HTML page: summary, figures, methods, and how to repeat it.

        A ``test`` table with the responses adds the figures of `validate`, and its own plots.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ .", ss.datasets.wastewater()).report("fit.html")  # doctest: +SKIP
        """
        outlets.report(self, path, test)

    def save(self, path: str | PathLike[str], *, data: bool = False) -> None:
        """Save the model for `shrinkstats.load`, with its training rows only if ``data``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ .", ss.datasets.wastewater()).save("fit.zip")  # doctest: +SKIP
        """
        outlets.save(self, path, data)

    def __repr__(self) -> str:
        return printable(summaries.brief(self._view))

    def _repr_html_(self) -> str:
        return summaries.brief_summary(self._view).as_html()


R = TypeVar("R", bound=Result)


def like(result: R, analyses: list[Analysis]) -> R:
    """Fit these analyses, and present the same responses as a result does."""
    only = view_of(result).only
    is_kept = any(only in analysis.response_names for analysis in analyses)
    again = type(result)(analyses, only if is_kept else None)
    for analysis in view_of(again).analyses:
        estimate(analysis)
    return again

"""The result of every regression method."""

from dataclasses import fields, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, analyses_of
from shrinkstats.analysis.estimates import coefficient_path, estimate
from shrinkstats.analysis.options import Options, unknown_option
from shrinkstats.analysis.tuning import choice, nested, validation
from shrinkstats.arrays import Ints
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError
from shrinkstats.results import diagnostics, prediction, summaries
from shrinkstats.results.fitted import Fitted
from shrinkstats.results.responses import per_analysis, per_response
from shrinkstats.results.validation import CrossValidation


class Result(Fitted):
    """A fitted regression. Members are computed when first used, and then kept."""

    @property
    @per_analysis
    def tuning(self) -> dict[str, float]:
        """The tuning parameters of this fit."""
        return dict(estimate(self._analysis).tuning)

    @property
    @per_response
    def fittedvalues(self) -> pd.Series:
        """The predictions of the rows used."""
        return prediction.fitted(self._analysis, self._column)

    @property
    @per_response
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return prediction.residuals(self._analysis, self._column)

    @property
    @per_response
    def rsquared_cv(self) -> float:
        """Cross-validated R², Q² = 1 - PRESS/TSS, at the chosen setting.

        After tuning it is a little optimistic; `rsquared_nested` is not.
        """
        errors = validation(self._analysis).errors
        return float(errors.rsquared[choice(self._analysis).index, self._column])

    @property
    @per_response
    def rmse_cv(self) -> float:
        """The root mean squared error of the held-out predictions."""
        errors = validation(self._analysis).errors
        return float(np.sqrt(errors.mse[choice(self._analysis).index, self._column]))

    @property
    @per_response
    def rsquared_nested(self) -> float:
        """Q² with the tuning repeated inside each outer fold; `rsquared_cv` if nothing was tuned."""
        if choice(self._analysis).rule is None:
            return float(self.rsquared_cv)
        return float(nested(self._analysis).rsquared[self._column])

    @property
    def cv(self) -> CrossValidation:
        """The cross-validation: ``.table``, ``.predictions`` and ``.folds``."""
        validation(self._analysis)
        return CrossValidation(self._places)

    @property
    @per_response
    def path(self) -> pd.DataFrame:
        """The coefficients of every candidate, a row each, indexed by its parameters."""
        coefficients = coefficient_path(self._analysis)[:, self._all, self._column]
        frame = pd.DataFrame(coefficients, columns=self._labels())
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

    def predict(
        self,
        new: Any = None,
        *,
        missing: Literal["nan", "impute", "raise"] = "nan",
        original_scale: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predict new rows: a row out for each row in, on its index.

        Parameters
        ----------
        new
            A table with the predictors' columns, matched by name. By default, the rows used.
        missing
            What an incomplete row gets: NaN, a prediction from imputed values, or an error.
        original_scale
            Undo a ``log`` or ``sqrt`` on the left of the formula. That estimates the median.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data[:16]).predict(data[16:]).shape
        (3,)
        """
        return prediction.predict(list(self._places.values()), new, missing, original_scale)

    def at(self, **tuning: Any) -> Self:
        """Give the result at other values of the tuning parameters, on the same rows and folds.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.pls("tox ~ .", ss.datasets.wastewater()).at(ncomp=1).tuning
        {'ncomp': 1}
        """
        own = [field.name for field in fields(self._analysis.method) if field.name[0] != "_"]
        for name in tuning.keys() - set(own):
            raise unknown_option(name, own)
        analyses = []
        for old in self._analyses:
            method = old.method.at(choice(old).chosen.setting(), tuning)
            options = replace(old.options, select="min") if method.is_fixed() else old.options
            analyses.append(
                Analysis(old.study, old.recipe, options, replace(old.model, method=method))
            )
        return self._like(analyses)

    def refit(self, drop: Any = None, **options: Any) -> Self:
        """Repeat the analysis, tuning included, without some rows or with other options.

        The remaining rows keep their folds unless an option about the folds is given.

        Parameters
        ----------
        drop
            Index labels of the rows to leave out. The summary lists them.
        **options
            New values for the method's parameters, or for the shared options.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data).refit(drop=data.index[:2]).nobs
        17.0
        """
        old = self._analysis
        own = [field.name for field in fields(old.method) if field.name[0] != "_"]
        tuning = {name: options.pop(name) for name in own if name in options}
        method = old.method.at({}, tuning) if tuning else old.method
        inherited = vars(old.options) | ({"select": "min"} if method.is_fixed() else {})
        study = old.study.redo(drop, Options.of(inherited | options, own), options)
        return self._like(analyses_of(study, method))

    def summary(
        self,
        yname: str | None = None,
        xname: list[str] | None = None,
        title: str | None = None,
        alpha: float = 0.05,
        *,
        nested: bool | None = None,
        max_terms: int | None = 20,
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
            How many of the largest coefficients to show; None shows all.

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
        if xname is not None and len(xname) != len(self._all):
            raise OptionError(f"xname has {len(xname)} names for {len(self._all)} coefficients.")
        request = summaries.Request(yname, xname, title, alpha, nested, max_terms)
        return summaries.summarize(self, request)

    def __repr__(self) -> str:
        return summaries.brief(self)

    @property
    def _analyses(self) -> list[Analysis]:
        return list(dict.fromkeys(analysis for analysis, _ in self._places.values()))

    def _like(self, analyses: list[Analysis]) -> Self:
        """Fit these analyses, and present the same responses as this result does."""
        result = type(self)(analyses, self.responses[0] if len(self.responses) == 1 else None)
        for analysis in result._analyses:
            estimate(analysis)
        return result

    # A family adds to the summary through the four methods below.

    def _summary_facts(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """Give further facts for the left and the right column."""
        return [], []

    def _summary_candidates(self) -> Ints:
        """Give the slopes that the table may show, as positions among `_coefficients`."""
        return np.arange(1, self._analysis.recipe.n_columns + 1)

    def _summary_columns(self, which: Ints) -> dict[str, list[str]]:
        """Give further formatted columns for these coefficients."""
        return {}

    def _summary_extras(self) -> tuple[list[Table], list[str]]:
        """Give further tables and notes. Responses that were fitted jointly share them."""
        return [], []

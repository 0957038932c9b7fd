"""The result of ridge, lasso or elastic net with a binomial or Poisson response."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd

from shrinkstats.analysis import figures, tuning
from shrinkstats.analysis.analysis import Analysis, Part
from shrinkstats.analysis.estimates import coefficient_path, degrees_of_freedom, estimate, facts
from shrinkstats.analysis.options import Options, check_alpha, unknown_option
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.refitting import study_again
from shrinkstats.analysis.selection import selected_names
from shrinkstats.arrays import Floats
from shrinkstats.display.summary import Summary
from shrinkstats.errors import DataError, OptionError, ShrinkstatsError, UnavailableError
from shrinkstats.formula import NewRows
from shrinkstats.generalized import folds, parts, reading, scores, working
from shrinkstats.generalized import questions as scales
from shrinkstats.generalized.fitting import generalized_analysis
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.view import GeneralizedView, exponential, summarize
from shrinkstats.results import outlets, prediction, questions, summaries
from shrinkstats.results.view import view_of


class GeneralizedResult:
    """A fit with ``family="binomial"`` or ``"poisson"``. Coefficients are on the link's scale.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator()
    >>> fit = ss.ridge("I(fat > 20) ~ protein", meats, family="binomial")
    >>> fit.auc > 0.9, bool(fit.predict(meats).between(0, 1).all())
    (True, True)
    """

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self._view = GeneralizedView.of(analyses)
        self._analysis = self._view.analysis

    @property
    def family(self) -> str:
        """``"binomial"`` or ``"poisson"``."""
        return reading.family_of(self._analysis).name

    @property
    def responses(self) -> list[str]:
        """The response's name; for two labels, with the event in brackets."""
        return self._view.responses

    @property
    def nobs(self) -> float:
        """The number of rows used."""
        return float(facts(self._analysis).n)

    @property
    def params(self) -> pd.Series:
        """The coefficients in original units, ``Intercept`` first."""
        return self._by_term(self._view.coefficients[self._view.positions])

    @property
    def params_std(self) -> pd.Series:
        """The slopes on the scale on which they were penalized."""
        slopes = self._view.coefficients[1:] * estimate(self._analysis).divisors
        return pd.Series(slopes, self._analysis.recipe.names.copy())

    @property
    def bse(self) -> pd.Series:
        """Standard errors at ``delta=0``, posterior ones for ridge, and NaN after selection."""
        return self._by_term(self._view.uncertainty().spread.sd(self._view.positions))

    @property
    def tvalues(self) -> pd.Series:
        """Wald's statistics, at ``delta=0``; otherwise NaN."""
        return self._by_term(self._view.tests(self._view.positions)[0])

    @property
    def pvalues(self) -> pd.Series:
        """The p-values of `tvalues`."""
        return self._by_term(self._view.tests(self._view.positions)[1])

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give confidence limits at ``delta=0`` and credible ones for ridge, in columns 0 and 1."""
        check_alpha(alpha)
        limits = self._view.uncertainty().spread.interval(self._view.positions, alpha)
        return pd.DataFrame(limits, self._view.labels())

    def cov_params(self) -> pd.DataFrame:
        """Give the covariance matrix whose diagonal is the square of `bse`."""
        return self._view.square(self._view.uncertainty().spread.cov)

    def ratios(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give each slope as an odds or rate ratio per unit, with ``lower`` and ``upper``."""
        values = exponential(np.column_stack([self.params, self.conf_int(alpha)]))
        frame = pd.DataFrame(values, self._view.labels(), ["estimate", "lower", "upper"])
        return frame[self._view.positions > 0]

    @property
    def selected(self) -> list[str]:
        """The penalized columns whose coefficients are not zero."""
        return selected_names(self._analysis, self._view.coefficients[1:])

    def stability(self, subsamples: int = 100, seed: int | None = None) -> pd.Series:
        """Give how often each column is selected in random halves of the rows, highest first.

        The penalties stay at this fit's values, halved along with the rows.
        """
        if not self._analysis.method.selects:
            raise UnavailableError("Ridge selects nothing. Use lasso or elastic_net.")
        return questions.stability(self._analysis, subsamples, seed, folds.selections)

    @property
    def tuning(self) -> dict[str, float]:
        """The penalties of this fit."""
        return dict(estimate(self._analysis).tuning)

    @property
    def delta(self) -> float:
        """The ridge constant; 0 for the lasso."""
        return self.tuning.get("delta", 0.0)

    @property
    def lam(self) -> float:
        """The penalty on the sum of absolute coefficients; 0 for ridge."""
        return self.tuning.get("lam", 0.0)

    @property
    def path(self) -> pd.DataFrame:
        """The coefficients of every candidate, a row each, indexed by its penalties."""
        values = coefficient_path(self._analysis)[:, self._view.positions, 0]
        penalties = tuning.choice(self._analysis).grid.shown
        frame = pd.DataFrame(values, columns=self._view.labels())
        return frame.set_index([pd.Index(v, name=k) for k, v in penalties.items()])

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that the fit lacks, beside a perfect one."""
        return self._view.ssr

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self._view.tss

    @property
    def df_model(self) -> float:
        """The effective degrees of freedom, without the intercept."""
        return degrees_of_freedom(self._analysis)

    @property
    def dispersion(self) -> float:
        """Pearson's χ² over the residual degrees of freedom; NaN for single trials."""
        return working.dispersion(self._analysis)

    @property
    def rsquared(self) -> float:
        """The share of the null deviance that the fit explains, in sample."""
        return self._view.rsquared

    @property
    def rsquared_cv(self) -> float:
        """That share for held-out rows. After tuning it is a little optimistic."""
        return self._view.rsquared_cv

    @property
    def rsquared_nested(self) -> float:
        """That share with the tuning repeated in each outer fold."""
        return self._view.rsquared_nested

    @property
    def auc(self) -> float:
        """The area under the ROC curve of the held-out probabilities; NaN for counts."""
        return scores.discrimination(self._analysis).auc if self.family == "binomial" else np.nan

    @property
    def brier(self) -> float:
        """The mean squared error of the held-out probabilities; NaN for counts."""
        return scores.discrimination(self._analysis).brier if self.family == "binomial" else np.nan

    @property
    def cv_table(self) -> pd.DataFrame:
        """A row a candidate: its held-out mean ``deviance``, with ``se`` and ``rsquared_cv``."""
        errors = tuning.validation(self._analysis).errors
        measures = {"deviance": errors.mse[:, 0], "se": errors.se[:, 0]}
        grid = tuning.choice(self._analysis).grid
        return pd.DataFrame(grid.shown | measures | {"rsquared_cv": errors.rsquared[:, 0]})

    @property
    def cv_predictions(self) -> pd.Series:
        """Each row's mean from the fit that left it out, averaged over any repeats."""
        means = reading.family_of(self._analysis).mean(parts.held_out_link(self._analysis))
        return self._by_row(pd.DataFrame(means).mean().to_numpy())

    @property
    def fittedvalues(self) -> pd.Series:
        """The probabilities or expected counts of the rows used."""
        return self.predict()

    @property
    def resid(self) -> pd.Series:
        """The share of events, or the count, less `fittedvalues`."""
        return self.fittedvalues.rsub(reading.outcomes_of(self._analysis).y)

    @property
    def resid_deviance(self) -> pd.Series:
        """The signed roots of the rows' deviances."""
        deviances = reading.outcomes_of(self._analysis).deviances(parts.fitted_link(self._analysis))
        return self._by_row(np.copysign(np.sqrt(deviances), self.resid.to_numpy()))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the hat matrix, taking the penalties and the selection as given."""
        return self._by_row(working.leverage(self._analysis).copy())

    def predict(
        self,
        new: Any = None,
        *,
        scale: Literal["response", "link"] = "response",
        missing: Literal["nan", "raise"] = "nan",
    ) -> pd.Series:
        """Give the probability or expected count of new rows, or its logit or logarithm."""
        scales.check_scale(scale, ("response", "link"))
        rows = self._rows(new, missing)
        eta = scales.link_of(self._view, rows)
        values = eta if scale == "link" else reading.family_of(self._analysis).mean(eta)
        return pd.Series(values, rows.index, name=self.responses[0])

    def predict_interval(self, new: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """Give ``mean`` with its limits, which are of the kind that `conf_int` gives."""
        return scales.mean_intervals(self._view, self._rows(new, "nan"), alpha)

    def contrast(
        self, functions: Any, alpha: float = 0.05, *, scale: Literal["link", "ratio"] = "link"
    ) -> pd.DataFrame:
        """Estimate linear functions of the coefficients, or with ``"ratio"`` their exponentials."""
        scales.check_scale(scale, ("link", "ratio"))
        frame = questions.contrast(self._view, functions, alpha)
        return frame if scale == "link" else scales.as_ratios(frame)

    def effect(
        self,
        columns: Any,
        by: Any = "iqr",
        alpha: float = 0.05,
        *,
        scale: Literal["link", "ratio", "response"] = "link",
        data: Any = None,
    ) -> pd.DataFrame:
        """Estimate the mean change when some of the table's columns move, as for a regression.

        It is a change in log odds or log rate, an odds or rate ``"ratio"``, or a change in the
        probability or count itself (``"response"``).
        """
        scales.check_scale(scale, ("link", "ratio", "response"))
        if scale == "response":
            return scales.mean_effect(self._view, columns, by, data, alpha)
        frame = questions.effect(self._view, columns, by, data, alpha)
        return frame if scale == "link" else scales.as_ratios(frame)

    def validate(self, test: Any) -> pd.Series:
        """Measure an outside set: ``n``, mean ``deviance``, ``bias``, any ``auc``, ``brier``."""
        rows, y = self._rows(test, "nan"), self._analysis.recipe.response(test)
        if y is None or not (used := rows.complete & np.isfinite(y).all(axis=1)).any():
            raise DataError("validate needs rows that have the response and all the predictors.")
        outcomes = reading.read_outcomes(self._analysis, y[used], np.ones(used.sum()), None)
        eta, total = scales.link_of(self._view, rows)[used], outcomes.weights.sum()
        found = {
            "n": float(used.sum()),
            "deviance": outcomes.deviances(eta).sum() / total,
            "bias": outcomes.weights @ (outcomes.family.mean(eta) - outcomes.y) / total,
        }
        if self.family == "binomial":
            found |= vars(scores.Discrimination.of(outcomes, eta))
        return pd.Series(found, name=self.responses[0])

    def at(self, **penalties: float) -> Self:
        """Give the result at other penalties, on the same rows and folds."""
        own = self._analysis.method.penalties
        for name in penalties.keys() - set(own):
            raise unknown_option(name, own)
        method = cast(Generalized, self._analysis.method.at(self.tuning, penalties))
        return type(self)([generalized_analysis(self._analysis.study, method)])

    def refit(
        self, drop: Any = None, *, formula: Any = None, data: Any = None, **options: Any
    ) -> Self:
        """Repeat the analysis without the rows ``drop``, or with other terms, data or options."""
        old, own = self._analysis, [k for k in self._analysis.method.parameters() if k != "family"]
        method = old.method.at({}, {name: options.pop(name) for name in own if name in options})
        changed = Options.of(vars(old.options) | options, own)
        study = study_again(old, drop, formula, data, changed, options)
        return type(self)([generalized_analysis(study, cast(Generalized, method))])

    def summary(
        self,
        title: str | None = None,
        alpha: float = 0.05,
        *,
        nested: bool | None = None,
        max_terms: int | None = summaries.MOST_TERMS,
        terms: str | Sequence[str] | None = None,
    ) -> Summary:
        """Summarize the fit. The arguments are those of a regression's summary."""
        request = summaries.SummaryRequest(None, None, title, alpha, nested, max_terms, terms)
        return summarize(self._view, request)

    @property
    def plot(self) -> "outlets.GeneralizedPlots":
        """The plots: ``fit.plot()`` is an overview."""
        gallery: outlets.GeneralizedPlots = outlets.plots(self)
        return gallery

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: summary, figures, methods, and how to repeat it."""
        outlets.report(self, path)

    def save(self, path: str | PathLike[str], *, data: bool = False) -> None:
        """Save the model for `shrinkstats.load`, with its training rows only if ``data``."""
        outlets.save(self, path, data)

    def __repr__(self) -> str:
        return summaries.brief(self._view)

    def _repr_html_(self) -> str:
        return summaries.brief_summary(self._view).as_html()

    def _rows(self, new: Any, missing: str) -> NewRows:
        if missing not in ("nan", "raise"):
            raise OptionError(f"missing must be 'nan' or 'raise' with a family, not {missing!r}.")
        return prediction.rows_of(self._analysis, new, missing)

    def _by_term(self, values: Floats) -> pd.Series:
        return pd.Series(values, self._view.labels())

    def _by_row(self, values: Floats) -> pd.Series:
        return pd.Series(values, self._analysis.study.design.index.copy(), name=self.responses[0])


def saved_analysis(result: GeneralizedResult) -> Analysis:
    """Give the analysis with the parts that a saved model keeps, none of which is of a row."""
    analysis = view_of(result).analysis
    wanted: list[Part[Any]] = [tuning.choice, estimate, facts, degrees_of_freedom, coefficient_path]
    wanted += [
        working.dispersion,
        *[working.laplace] * cast(Generalized, analysis.method).has_errors,
    ]
    wanted += [figures.group_count] * ("groups" in analysis.options.row_values())
    if analysis.options.cv is not False:
        wanted += [tuning.validation, tuning.nesting_is_quick, order_notes]
        wanted += [scores.discrimination] * (result.family == "binomial")
        with suppress(UnavailableError):
            if figures.nested_score.key in analysis.parts or tuning.nesting_is_quick(analysis):
                wanted.append(figures.nested_score)
    kept = {}
    for each in wanted:
        with suppress(ShrinkstatsError):
            kept[each.key] = each(analysis)
    return replace(analysis, parts=kept)

"""The result of ridge regression, and its posterior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts, geometry
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.posterior import posterior_law
from shrinkstats.analysis.priors import has_several_priors, named_columns
from shrinkstats.analysis.robust import linear_spread, sandwich, saved_sandwich
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary
from shrinkstats.display.tables import Table
from shrinkstats.errors import OptionError
from shrinkstats.formula.recipe import check_measured
from shrinkstats.inference.linear_spreads import RidgeSpread
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.notes import Note, note, sentences
from shrinkstats.results import new_rows, prediction, priors, questions, summaries
from shrinkstats.results.base import Result
from shrinkstats.results.least_squares import least_squares_uncertainty, sandwich_notes
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty
from shrinkstats.results.view import Entries, View, per_df

_WINDOW = 2_000
# The squared distance from the posterior mean, in posterior variances, that is worth a note.
_FAR = 0.5


def prior_in_words(analysis: Analysis, law: RidgePosterior) -> tuple[Note, ...]:
    """Explain the prior that a posterior rests on."""
    if law.is_classical:
        return (note("flat_prior"),)
    if has_several_priors(analysis):
        return (note("several_priors"),)
    standardize = analysis.options.standardize
    kind = "standardized " if standardize is True else "" if standardize is False else "scaled "
    which = "given_prior" if len(law.deltas) == 1 else "integrated_prior"
    return (note(which, scale=kind, sd=format_number(law.prior_sd, 2)),)


class RidgeView(View):
    """Ridge regression, with its posterior."""

    parts = (geometry, saved_sandwich)

    def uncertainty(self) -> Uncertainty:
        """Give the posterior's spread about the estimate."""
        analysis, spread = self.analysis, linear_spread(self.analysis)
        if not isinstance(spread, RidgeSpread):
            return least_squares_uncertainty(analysis)
        notes = [
            *prior_in_words(analysis, spread.law),
            *[note("large_effects")] * spread.confounded,
        ]
        if analysis.recipe.unpenalized.any() and spread.confounded:
            notes.append(note("unpenalized_widened"))
        if spread.law.pinned is not None:
            notes.append(note("level_deviations"))
        may_switch = spread.sandwich is None and choice(analysis).rule not in (None, "reml")
        if may_switch and spread.law.distance_from(spread.delta) > _FAR:
            notes.append(
                note("prefers_other_delta", delta=format_number(spread.law.typical_delta, 2))
            )
        notes += sandwich_notes(analysis, spread)
        return Uncertainty(spread, "posterior", "sd", "credible", tuple(notes))

    def slopes_to_show(self) -> Ints:
        """Leave out single random intercepts and wiggles."""
        return 1 + np.flatnonzero(named_columns(self.analysis))

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Tabulate the priors, if there are several."""
        return [priors.priors_table(self)] if has_several_priors(self.analysis) else [], []

    def header(self) -> tuple[Entries, Entries]:
        """Give the residual spread, which several priors' deviations are read beside."""
        sd = format_number(np.sqrt(per_df(self.ssr, self.df_resid)))
        return [("Residual sd", sd)] * has_several_priors(self.analysis), []

    def columns(self, which: Ints) -> dict[str, list[str]]:
        """Add the probability of a positive sign."""
        spread = linear_spread(self.analysis)
        return {} if isinstance(spread, Note) else _sign_column(spread.prob_positive(which), which)


class RidgeResult(Result):
    """The result of `ridge`."""

    _view_type = RidgeView

    @property
    @per_response
    def delta(self) -> float:
        """The ridge constant. With several priors it is NaN; see `variance_components`."""
        return estimate(self._analysis).tuning.get("delta", np.nan)

    @property
    @per_response
    def variance_components(self) -> pd.DataFrame:
        """A row for each prior: its ``delta``, the prior ``sd``, ``df`` and ``columns``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ridge("tox ~ pH + block(Cu + Zn)", ss.datasets.wastewater())
        >>> fit.variance_components["columns"].to_dict()
        {'penalized terms': 1, 'block(Cu + Zn)': 2}
        """
        return priors.variance_components(self._view)

    @property
    @per_response
    def random_effects(self) -> pd.Series:
        """The intercepts of ``(1|site)`` by level; under their terms if there are several."""
        return priors.random_effects(self._view)

    @per_response
    def posterior(self, integrate: bool | None = None) -> "Posterior":
        """Give the posterior of the Bayesian model that ridge regression stands for.

        The model has independent N(0, σ²/δ) priors on the scaled coefficients, and takes the rows
        as independent. Its intervals have equal tails about its own mean, whereas `conf_int` is
        centred on `params`, and allows for groups and for the confounding of unpenalized terms.

        Parameters
        ----------
        integrate
            Whether to integrate δ out, or condition on the fitted value. By default it is
            integrated out if it was tuned, because conditioning would give short intervals.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ridge("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), delta=1)
        >>> bool((fit.posterior().mean - fit.params).abs().max() < 1e-10)
        True
        """
        check_measured(self._analysis.recipe, "The posterior")
        return Posterior(self._view, posterior_law(self._analysis, integrate))

    @per_response
    def inference(self, terms: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """Give debiased estimates, with confidence intervals and p-values.

        Each is the term's coefficient in the model with all the others, estimated without
        shrinking it or its confounders. It does not rest on the fitted δ, and allows for groups
        and weights.

        Parameters
        ----------
        terms
            Labels of coefficients, or names of terms. By default, all but the intercept.
        alpha
            One less the intervals' level. Nothing is adjusted for the number of terms.

        Returns
        -------
        DataFrame
            As for `contrast`; NaN for a coefficient that the data cannot tell from others.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ridge("tox ~ .", ss.datasets.wastewater()).inference(["Cu", "Zn"]).shape
        (2, 6)
        """
        return questions.inference(self._view, terms, alpha)

    @per_response
    def sampling_cov(self) -> pd.DataFrame:
        """Give the covariance of the estimate over repeated samples, at this δ.

        It describes the spread about a biased mean, so it yields no confidence interval.
        """
        return self._view.square(posterior_law(self._analysis, False).sampling_cov)


@dataclass(frozen=True, repr=False)
class Posterior:
    """The posterior of a ridge fit's coefficients, in original units."""

    _view: View
    _law: RidgePosterior

    @property
    def mean(self) -> pd.Series:
        """The posterior means."""
        return self._series(self._law.coefficient_law(self._view.positions).mean())

    @property
    def sd(self) -> pd.Series:
        """The posterior standard deviations."""
        return self._series(self._law.sd(self._view.positions))

    @property
    def cov(self) -> pd.DataFrame:
        """The posterior covariance."""
        return self._view.square(self._law.cov)

    @property
    def prior_sd(self) -> float:
        """The prior standard deviation σ/√δ of a coefficient on the fitted scale.

        With several priors it is NaN; see ``variance_components``.
        """
        return np.nan if has_several_priors(self._view.analysis) else self._law.prior_sd

    @property
    def prob_positive(self) -> pd.Series:
        """The probability that each coefficient is positive."""
        return self._series(self._law.coefficient_law(self._view.positions).prob_positive())

    @property
    def delta_weights(self) -> pd.Series:
        """The posterior probability of each δ on a grid that is even in log δ."""
        return pd.Series(self._law.weights, pd.Index(self._law.deltas, name="delta"))

    def interval(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give equal-tailed credible intervals, in columns ``lower`` and ``upper``."""
        check_alpha(alpha)
        limits = self._law.interval(self._view.positions, alpha)
        return pd.DataFrame(limits, self._view.labels(), ["lower", "upper"])

    def sample(self, n: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Draw ``n`` coefficient vectors, a row each."""
        whole_number("n", n, least=1)
        whole_number("seed", seed, least=0)
        if np.isnan(self._law.sd(self._view.positions)).any():
            raise OptionError(
                "At delta = 0 these data leave the posterior improper. Use a positive delta, or "
                "posterior(integrate=True)."
            )
        draws = self._law.sample(n, np.random.default_rng(seed))
        return pd.DataFrame(draws[:, self._view.positions], columns=self._view.labels())

    def predict(self, new: Any = None, alpha: float = 0.05, *, weights: Any = None) -> pd.DataFrame:
        """Give the posterior predictive of new rows.

        Parameters
        ----------
        new
            A table with the predictors' columns. By default, the rows used.
        alpha
            One less the intervals' level.
        weights
            The new rows' precision weights, as for ``get_prediction``.

        Returns
        -------
        DataFrame
            ``mean``, ``mean_se``, ``mean_ci_lower`` and ``mean_ci_upper`` for the regression
            function, and ``obs_ci_lower`` and ``obs_ci_upper`` for a new observation.
        """
        check_alpha(alpha)
        analysis = self._view.analysis
        rows = prediction.rows_of(analysis, new, "nan")
        noise = 1.0 / new_rows.weights_of(analysis, new, new_rows.table_of(analysis, new), weights)
        offset = np.zeros(len(rows.x)) if rows.offset is None else rows.offset
        values, complete = np.full((len(rows.x), 6), np.nan), np.flatnonzero(rows.complete)
        for window in (complete[rows_] for rows_ in slices(len(complete), _WINDOW)):
            values[window] = self._law.predict(rows.x[window], offset[window], noise[window], alpha)
        columns = [
            "mean",
            "mean_se",
            "mean_ci_lower",
            "mean_ci_upper",
            "obs_ci_lower",
            "obs_ci_upper",
        ]
        return pd.DataFrame(values, rows.index, columns)

    def summary(self, alpha: float = 0.05, *, max_terms: int | None = 20) -> Summary:
        """Tabulate the posterior, and explain its prior."""
        fit, law, analysis = self._view, self._law, self._view.analysis
        request = summaries.SummaryRequest(None, None, None, alpha, None, max_terms)
        which, hidden = summaries.largest([fit], max_terms)
        columns = {"mean": format_column(law.coefficient_law(which).mean())}
        columns |= summaries.spread_columns(
            Uncertainty(law, "posterior", "sd", "credible"), which, alpha
        )
        table = summaries.table_of(
            fit,
            which,
            hidden,
            columns | _sign_column(law.coefficient_law(which).prob_positive(), which),
            request,
        )
        if has_several_priors(analysis):
            delta = "one for each block"
        elif len(law.deltas) == 1:
            delta = format_number(law.deltas[0])
        else:
            middle = law.deltas[np.searchsorted(np.cumsum(law.weights), [0.05, 0.95])]
            delta = "integrated out (90%: {} to {})".format(*(format_number(d, 2) for d in middle))
        error_sd = float(np.sqrt(law.variances @ law.weights))
        notes = [
            *prior_in_words(analysis, law),
            note("many_small_effects"),
            *[note("posterior_of_rows")] * (sandwich(analysis) is not None),
        ]
        return Summary(
            f"Ridge posterior: {analysis.recipe.formula}",
            [("Observations", str(facts(analysis).n)), ("delta", delta)],
            [
                ("Prior sd", format_number(self.prior_sd, 3)),
                ("Error sd", format_number(error_sd, 3)),
            ],
            [table],
            sentences(notes[:1] if law.is_classical else notes),
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _series(self, values: Floats) -> pd.Series:
        return pd.Series(values, self._view.labels())


def _sign_column(probabilities: Floats, which: Ints) -> dict[str, list[str]]:
    shown = np.where(which > 0, probabilities, np.nan)
    return {"P(>0)": [format_fixed(value, 2) for value in shown]}

"""A generalised fit's numbers, and its summary."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from shrinkstats.analysis.estimates import degrees_of_freedom, facts
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column, format_fixed, format_number, format_pvalue
from shrinkstats.display.summary import Summary
from shrinkstats.errors import DataError
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.reading import family_of
from shrinkstats.generalized.scores import discrimination
from shrinkstats.generalized.working import delta_of, dispersion, laplace, spread_of
from shrinkstats.inference.linear_spreads import LeastSquaresSpread
from shrinkstats.inference.spread import t_statistics
from shrinkstats.methods.covariance import SERIAL
from shrinkstats.notes import Note, note, sentences
from shrinkstats.results import header, summaries
from shrinkstats.results.least_squares import sandwich_notes
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.results.view import Entries, View

_LARGEST_LOG_RATIO = 700.0


class GeneralizedView(View):
    """Its ``ssr`` and ``tss`` are deviances, so each R² is a share of deviance explained."""

    @property
    def is_unpenalized(self) -> bool:
        """Whether this is the plain generalised linear model, by request."""
        analysis = self.analysis
        has_errors = cast(Generalized, analysis.method).has_errors
        return has_errors and not (delta_of(analysis) or choice(analysis).rule)

    @property
    def title(self) -> str:
        """The method and the family."""
        name = "Generalised linear model" if self.is_unpenalized else self.analysis.method.title
        return f"{name} ({family_of(self.analysis).name})"

    def uncertainty(self) -> Uncertainty:
        """Give the classical errors at δ = 0, and Laplace's approximation for ridge."""
        if self.analysis.method.selects:
            return no_uncertainty(note("no_errors_for_family"))
        if not cast(Generalized, self.analysis.method).has_errors:
            return no_uncertainty(note("no_errors_if_uneven"))
        if isinstance(spread := spread_of(self.analysis), Note):
            return no_uncertainty(spread)
        notes = []
        if (found := laplace(self.analysis).dispersion) > 1:
            notes.append(note("overdispersed", dispersion=found))
        # The note on overdispersion has already explained a sandwich of single rows.
        robust = spread.sandwich
        if not robust or robust.unit != "row" or robust.kind in SERIAL:
            notes += sandwich_notes(self.analysis, spread)
        if isinstance(spread, LeastSquaresSpread):
            kind = "nonrobust" if spread.sandwich is None else "cluster"
            return Uncertainty(spread, kind, "std err", "confidence", tuple(notes))
        notes += [note("laplace"), *[note("level_deviations")] * (spread.law.pinned is not None)]
        return Uncertainty(spread, "posterior", "sd", "credible", tuple(notes))

    def tests(self, which: Ints) -> tuple[Floats, Floats]:
        """Give Wald's statistics and p-values, without a penalty."""
        if not self.is_unpenalized or isinstance(spread := spread_of(self.analysis), Note):
            return super().tests(which)
        margins = spread.margins(which, 0.05)
        return t_statistics(self.coefficients[which], margins.sd), margins.pvalue

    def columns(self, which: Ints) -> dict[str, list[str]]:
        """Add the p-values, and the odds or rate ratios."""
        ratios = np.where(which > 0, exponential(self.coefficients[which]), np.nan)
        tests = {"p-value": list(map(format_pvalue, self.tests(which)[1]))}
        return (tests if self.is_unpenalized else {}) | {
            family_of(self.analysis).ratio: format_column(ratios)
        }


def exponential(values: Floats) -> Floats:
    """Turn log ratios into ratios, which are infinite where they would overflow."""
    return np.where(
        values > _LARGEST_LOG_RATIO, np.inf, np.exp(values.clip(max=_LARGEST_LOG_RATIO))
    )


def summarize(view: GeneralizedView, request: summaries.SummaryRequest) -> Summary:
    """Build the summary."""
    analysis, notes = view.analysis, list(view.uncertainty().notes)
    left = [
        ("Event" if analysis.recipe.classes else "Response", view.responses[0]),
        ("Observations", header.describe_rows(analysis)),
        ("Predictors", header.describe_predictors(analysis)),
        *header.tuning_entries(analysis),
        ("Effective df", format_fixed(degrees_of_freedom(analysis), 2)),
        *view.header()[0],
    ]
    right = [("R², in-sample", format_fixed(view.rsquared))]
    if analysis.options.cv is False:
        notes.append(note("not_validated"))
    else:
        try:
            right = _validated(view, request.nested)
            notes += [*validation(analysis).notes, *order_notes(analysis)]
        except DataError as error:
            notes.append(note("cannot_validate", reason=str(error)))
        if choice(analysis).rule and not header.shows_nested(analysis, request.nested):
            notes.append(note("not_nested"))
    right.append(("Deviance / null", f"{format_number(view.ssr)} / {format_number(view.tss)}"))
    if np.isfinite(found := dispersion(analysis)):
        right.append(("Dispersion", format_number(found, 3)))
    which, hidden = (
        summaries.largest([view], request.max_terms)
        if request.terms is None
        else (view.named(request.terms), 0)
    )
    table = summaries.coefficient_table([view], which, hidden, request)
    table = replace(table, optional=[*table.optional, "sd", "std err"])
    notes = [note("deviance_explained"), *notes, *summaries.boundary_notes(view)]
    title = request.title or f"{view.title}: {analysis.recipe.formula}"
    return Summary(title, left, right, [table], sentences([*notes, *facts(analysis).notes]))


def _validated(view: GeneralizedView, nested: bool | None) -> Entries:
    entries = header.rsquared_entries(view, nested)
    if family_of(view.analysis).name == "binomial":
        with suppress(DataError):
            scores = discrimination(view.analysis)
            both = f"{format_fixed(scores.auc)} / {format_fixed(scores.brier)}"
            entries.append(("AUC / Brier score (CV)", both))
    return entries

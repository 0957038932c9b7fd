"""The labelled figures at the top of a regression's summary."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from shrinkstats.analysis import figures, spectral
from shrinkstats.analysis.analysis import Analysis, Part
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.priors import (
    named_columns,
)
from shrinkstats.analysis.search import was_searched_for
from shrinkstats.analysis.tuning import choice, nesting_is_quick, validation
from shrinkstats.display.numbers import format_fixed, format_number
from shrinkstats.errors import ShrinkstatsError, UnavailableError
from shrinkstats.formula.axis import spectrum_of
from shrinkstats.methods.components import ComponentMethod
from shrinkstats.notes.rules import rule_name
from shrinkstats.results.diagnostics import residual_cosine
from shrinkstats.results.view import Entries, View

_SCALINGS = {True: "standardized", False: "not scaled", "pareto": "Pareto-scaled"}


def shows_nested(analysis: Analysis, wanted: bool | None = None) -> bool:
    """Tell whether the nested R² is reported; by default it is unless it would be slow."""
    if was_searched_for(analysis):
        return True
    if choice(analysis).rule is None or analysis.options.cv is False:
        return False
    return nesting_is_quick(analysis) if wanted is None else wanted


def is_spectral(analysis: Analysis) -> bool:
    """Tell whether the predictors are mostly one spectrum."""
    return spectrum_of(analysis.recipe.axis) is not None


def parts_of(analysis: Analysis) -> list[Part[Any]]:
    """List the parts that only this header needs, so that a saved model can keep them."""
    validated, is_tuned = analysis.options.cv is not False, choice(analysis).rule is not None
    needed: dict[Part[Any], bool] = {
        figures.group_count: "groups" in analysis.options.row_values(),
        figures.simplest_within_se: (
            validated and is_tuned and isinstance(analysis.method, ComponentMethod)
        ),
        figures.unpenalized_rsquared: validated and bool(analysis.recipe.unpenalized.any()),
        spectral.agreement: validated and is_spectral(analysis),
        spectral.outlier_count: validated and is_spectral(analysis),
    }
    return [part for part, is_needed in needed.items() if is_needed]


def describe_rows(analysis: Analysis) -> str:
    """Count the rows, and name their groups."""
    sums, groups, where = facts(analysis), analysis.options.groups, ""
    if figures.group_count in parts_of(analysis):
        where = " in groups"
        with suppress(UnavailableError):
            where = f" in {figures.group_count(analysis)} groups"
        where += f" of {groups}" if isinstance(groups, str) else ""
    return f"{sums.n}{where}" + f" ({sums.n_dropped} dropped)" * (sums.n_dropped > 0)


def scaling_name(options: Options) -> str:
    """Name the scaling of the predictors."""
    scaling = options.standardize
    return "scaled as given" if isinstance(scaling, Mapping) else _SCALINGS[scaling]


def describe_predictors(analysis: Analysis) -> str:
    """Count the predictors, and say how they were scaled."""
    how, n_free = scaling_name(analysis.options), int(analysis.recipe.unpenalized.sum())
    n_unnamed = int(np.count_nonzero(~named_columns(analysis)))
    counts = {
        f" {how}" * analysis.method.shrinks: analysis.recipe.n_columns - n_free - n_unnamed,
        " random or smooth": n_unnamed,
        " free": n_free,
    }
    return ", ".join(f"{count}{kind}" for kind, count in counts.items() if count) or "0"


def tuning_entries(analysis: Analysis) -> Entries:
    """Give each tuning parameter, with the rule that chose it."""
    tuned, entries = choice(analysis), []
    for name, value in estimate(analysis).tuning.items():
        varied = name in tuned.grid and len(np.unique(tuned.grid[name])) > 1
        how = f" ({rule_name(tuned.rule)})" if tuned.rule and varied else ""
        entries.append((name, _shown(value) + how))
    return entries


def of_model(analysis: Analysis) -> Entries:
    """Give the tuning, and for a count of factors the simplest that is about as good."""
    tuned, entries = choice(analysis), tuning_entries(analysis)
    if figures.simplest_within_se in parts_of(analysis):
        with suppress(UnavailableError):
            setting = tuned.grid.setting(figures.simplest_within_se(analysis))
            simplest = ", ".join(f"{name} {_shown(value)}" for name, value in setting.items())
            entries.append(("Paired-SE rule", simplest))
    return entries


def of_one_response(one: View, nested: bool | None) -> tuple[Entries, Entries]:
    """Give the left and the right side for a single response."""
    analysis, (left, more_right) = one.analysis, one.header()
    if analysis.method.shrinks:
        if np.isfinite(df := degrees_of_freedom(analysis)):
            left.insert(0, ("Effective df", format_fixed(df, 2)))
        cosine = residual_cosine(analysis, one.column)
        left.append(("Orthogonality", f"no (cosine {cosine:.2g})" if cosine else "yes"))
    right = rsquared_entries(one, nested)
    if figures.unpenalized_rsquared in parts_of(analysis):
        with suppress(UnavailableError):
            alone = figures.unpenalized_rsquared(analysis)[one.column]
            right.append(("R², unpenalized terms alone (CV)", format_fixed(alone)))
    if spectral.agreement in parts_of(analysis):
        right.append(("RMSEC / RMSECV", rmse(one)))
        # A model without its rows, or with too few to set limits, goes without these.
        with suppress(ShrinkstatsError):
            for side, label, value in _calibration(one):
                (left, right)[side].append((label, value))
    else:
        right.append(("RMSE, in-sample" + " / CV" * (analysis.options.cv is not False), rmse(one)))
    return left, right + more_right


def rsquared_entries(one: View, nested: bool | None) -> Entries:
    """Give the `measures` as text, the nested one with its standard error."""
    entries = [(label, format_fixed(value)) for label, value in measures(one, nested).items()]
    if shows_nested(one.analysis, nested) and np.isfinite(one.rsquared_nested_se):
        label, value = entries.pop()
        entries.append((label, f"{value} ± {format_fixed(one.rsquared_nested_se)}"))
    return entries


def measures(one: View, nested: bool | None) -> dict[str, float]:
    """Give one response's R² values, keyed by their labels."""
    analysis, values = one.analysis, {"R², in-sample": one.rsquared}
    if analysis.options.cv is not False:
        values[f"R², cross-validated ({validation(analysis).description})"] = one.rsquared_cv
    if shows_nested(analysis, nested):
        choices = "search" if was_searched_for(analysis) else "tuning"
        values[f"R², nested (allows for {choices})"] = one.rsquared_nested
    return values


def rmse(one: View) -> str:
    """Give the root mean squared error in sample, and cross-validated if that was done."""
    in_sample = np.sqrt(one.ssr / facts(one.analysis).total_weight)
    values = [in_sample] if one.analysis.options.cv is False else [in_sample, one.rmse_cv]
    return " / ".join(format_number(value, 3) for value in values)


def _calibration(one: View) -> Iterator[tuple[int, str, str]]:
    found, j = spectral.agreement(one.analysis), one.column
    yield 0, "Response range", f"{found.low[j]:g} to {found.high[j]:g}"
    bias, slope = format_number(found.bias[j], 2), format_fixed(found.slope[j])
    yield 1, "Bias / slope (CV)", f"{bias} / {slope}"
    yield 1, "RPD (CV)", format_fixed(found.rpd[j], 2)
    count = spectral.outlier_count(one.analysis)
    yield 0, f"Outliers at {spectral.OUTLIER_LEVEL:.0%}", str(count)


def _shown(value: float) -> str:
    return str(value) if isinstance(value, int | str) else format_number(value) or "none"

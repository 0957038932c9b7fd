"""Describe a result: in a few lines, or as a full summary."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.figures import nested_score
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.tuning import choice, nesting_is_quick, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.notes import Note, note, sentences
from shrinkstats.notes.rules import rule_name
from shrinkstats.results.diagnostics import residual_cosine
from shrinkstats.results.uncertainty import Uncertainty
from shrinkstats.results.view import Entries, View

_BRIEF_TERMS = 6
_INTERPOLATES = 0.999


@dataclass(frozen=True)
class SummaryRequest:
    """The arguments of ``summary``."""

    yname: str | None
    xname: list[str] | None
    title: str | None
    alpha: float
    nested: bool | None
    max_terms: int | None

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if self.max_terms is not None:
            whole_number("max_terms", self.max_terms, least=0)


def brief(view: View) -> str:
    """Describe a result without running any cross-validation that has not been run."""
    analysis = view.analysis
    lines = [
        f"{analysis.method.title}: {_shorten(analysis.recipe.formula, 50)}",
        f"  {facts(analysis).n} rows; predictors: {describe_predictors(analysis)}",
    ]
    for one in view.each()[:_BRIEF_TERMS]:
        measures = [describe_tuning(one.analysis), f"R² {format_fixed(one.rsquared)}"]
        if validation.key in one.analysis.parts:
            measures.append(f"cross-validated R² {format_fixed(one.rsquared_cv)}")
        prefix = f"{one.only}: " if len(view.responses) > 1 else ""
        lines.append(f"  {prefix}{'; '.join(filter(None, measures))}")
    if len(view.responses) == 1:
        which, hidden = largest([view], _BRIEF_TERMS)
        cells = format_column(view.coefficients[which])
        names = [_shorten(name, 40) for name in _names(view, which, None)]
        width = max(map(len, names), default=0), max(map(len, cells), default=0)
        lines += [
            f"    {n:<{width[0]}}  {c:>{width[1]}}" for n, c in zip(names, cells, strict=True)
        ]
        lines += [f"    and {hidden} smaller; see .summary() and .params"] * (hidden > 0)
    return "\n".join(lines)


def summarize(view: View, request: SummaryRequest) -> Summary:
    """Build the summary of one response or of several."""
    analysis, several = view.analysis, len(view.responses) > 1
    sums = facts(analysis)
    dropped = f" ({sums.n_dropped} dropped)" if sums.n_dropped else ""
    left = [("Observations", f"{sums.n}{dropped}"), ("Predictors", describe_predictors(analysis))]
    if request.yname or (len(analysis.recipe.response_names) > 1 and not several):
        left.insert(0, ("Response", request.yname or view.responses[0]))
    if analysis.options.weights is not None:
        left.append(("Weights", f"sum {format_number(sums.total_weight)}"))
    if analysis.method.joint or not several:
        left += _tuning_facts(analysis)
    ones = view.each()
    measures = [_measures(one, request) for one in ones]
    if several:
        right, tables = (
            _overall(measures),
            [_response_table(ones, measures), _joint_table(ones, request)],
        )
    else:
        more_left, more_right = view.header()
        if analysis.method.shrinks and np.isfinite(df := degrees_of_freedom(analysis)):
            left.append(("Effective df", format_fixed(df, 2)))
        left += more_left
        right = _single(view, measures[0]) + more_right
        tables = [_coefficient_table(view, request)]
    notes = [] if several else list(view.uncertainty().notes)
    if analysis.method.joint or not several:
        more_tables, more_notes = view.extras()
        tables, notes = tables + more_tables, notes + more_notes
    if several:
        notes.append(note("see_one_response", response=view.responses[0]))
    worded = sentences(notes) + _merge(
        {one.responses[0]: _notes(one, request, several) for one in ones}
    )
    title = request.title or f"{analysis.method.title}: {analysis.recipe.formula}"
    return Summary(title, left, right, tables, worded)


def describe_tuning(analysis: Analysis) -> str:
    """Give the tuning in words, as in ``delta = 3.1 (minimum CV)``."""
    return ", ".join(f"{name} = {value}" for name, value in _tuning_facts(analysis))


def _tuning_facts(analysis: Analysis) -> Entries:
    tuned = choice(analysis)
    rows = []
    for name, value in estimate(analysis).tuning.items():
        varied = name in tuned.grid and len(np.unique(tuned.grid[name])) > 1
        how = f" ({rule_name(tuned.rule)})" if tuned.rule and varied else ""
        shown = str(value) if isinstance(value, int | str) else format_number(value) or "none"
        rows.append((name, shown + how))
    return rows


def describe_predictors(analysis: Analysis) -> str:
    """Count the predictors, and say how they were scaled."""
    standardize, count = analysis.options.standardize, analysis.recipe.n_columns
    if not analysis.method.shrinks:
        return str(count)
    if isinstance(standardize, Mapping):
        return f"{count}, scaled as given"
    how = {True: "standardized", False: "not scaled", "pareto": "Pareto-scaled"}
    return f"{count}, {how[standardize]}"


def shows_nested(analysis: Analysis, wanted: bool | None = None) -> bool:
    """Tell whether the nested R² is reported; by default it is unless it would be slow."""
    if choice(analysis).rule is None or analysis.options.cv is False:
        return False
    return nesting_is_quick(analysis) if wanted is None else wanted


def _measures(one: View, request: SummaryRequest) -> dict[str, float]:
    """Give one response's R² values, keyed by their labels."""
    analysis = one.analysis
    measures = {"R², in-sample": one.rsquared}
    if analysis.options.cv is not False:
        measures[f"R², cross-validated ({validation(analysis).description})"] = one.rsquared_cv
    if shows_nested(analysis, request.nested):
        measures["R², nested (allows for tuning)"] = one.rsquared_nested
    return measures


def _rmse(one: View) -> str:
    in_sample = np.sqrt(one.ssr / facts(one.analysis).total_weight)
    values = [in_sample] if one.analysis.options.cv is False else [in_sample, one.rmse_cv]
    return " / ".join(format_number(value, 3) for value in values)


def _single(one: View, measures: dict[str, float]) -> Entries:
    label = "RMSE, in-sample" + " / CV" * (one.analysis.options.cv is not False)
    return [*((name, format_fixed(value)) for name, value in measures.items()), (label, _rmse(one))]


def _common(measures: list[dict[str, float]]) -> list[str]:
    return [name for name in measures[0] if all(name in each for each in measures)]


def _overall(measures: list[dict[str, float]]) -> Entries:
    means = {name: np.mean([each[name] for each in measures]) for name in _common(measures)}
    return [(f"Mean {name}", format_fixed(float(value))) for name, value in means.items()]


def _response_table(ones: list[View], measures: list[dict[str, float]]) -> Table:
    labels = _common(measures)
    separate = [] if ones[0].analysis.method.joint else list(estimate(ones[0].analysis).tuning)
    rmse = "RMSE" + " / CV" * (len(labels) > 1)
    header = ["Response", *separate, *["R²", "R² CV", "R² nested"][: len(labels)], rmse]
    rows = [
        [
            one.responses[0],
            *(format_number(estimate(one.analysis).tuning[name]) for name in separate),
            *(format_fixed(each[label]) for label in labels),
            _rmse(one),
        ]
        for one, each in zip(ones, measures, strict=True)
    ]
    return Table(header, rows)


def _sizes(one: View) -> Floats:
    """Measure each slope in standard deviations of the response per standard deviation."""
    analysis = one.analysis
    spread = np.sqrt(facts(analysis).tss[one.column])
    sizes: Floats = np.abs(one.coefficients[1:]) * estimate(analysis).sd / spread
    return sizes


def largest(ones: list[View], most: int | None) -> tuple[Ints, int]:
    """Pick the intercept and the largest slopes, in the design's order; count the others."""
    slopes = np.unique(np.concatenate([one.slopes_to_show() for one in ones]))
    sizes = np.max([_sizes(one)[slopes - 1] for one in ones], axis=0)
    kept = np.sort(slopes[np.argsort(-sizes, kind="stable")[:most]])
    intercept = np.zeros(int(ones[0].analysis.recipe.intercept), dtype=int)
    return np.concatenate([intercept, kept]), len(slopes) - len(kept)


def _names(one: View, which: Ints, xname: list[str] | None) -> list[str]:
    if xname is not None:
        return [str(xname[position]) for position in which - one.positions[0]]
    names = iter(one.analysis.recipe.names[which[which > 0] - 1])
    return [next(names) if position else "Intercept" for position in which]


def table_of(
    one: View, which: Ints, hidden: int, columns: Mapping[str, list[str]], request: SummaryRequest
) -> Table:
    """Make a table of formatted columns with a row for each of these coefficients."""
    shown = np.count_nonzero(which)
    title = f"The {shown} largest of {shown + hidden} coefficients, for their predictors' spread"
    rows = zip(_names(one, which, request.xname), *columns.values(), strict=True)
    return Table(["", *columns], [list(row) for row in rows], title if hidden else "")


def spread_columns(uncertainty: Uncertainty, which: Ints, alpha: float) -> dict[str, list[str]]:
    """Format standard errors and limits, under headings that say what kind they are."""
    limits = format_column(uncertainty.spread.interval(which, alpha).ravel())
    return {
        uncertainty.sd_label: format_column(uncertainty.spread.sd(which)),
        f"{100 * (1 - alpha):g}% {uncertainty.interval_label}": limits[::2],
        "interval": limits[1::2],
    }


def _coefficient_table(one: View, request: SummaryRequest) -> Table:
    analysis, uncertainty = one.analysis, one.uncertainty()
    which, hidden = largest([one], request.max_terms)
    coefficients = one.coefficients[which]
    columns = {"coef": format_column(coefficients)}
    if analysis.method.shrinks and analysis.options.standardize is not False:
        divisors = np.concatenate([[np.nan], estimate(analysis).divisors])
        columns["std. coef"] = format_column(coefficients * divisors[which])
    if uncertainty.cov_type != "none":
        columns |= spread_columns(uncertainty, which, request.alpha)
    return table_of(one, which, hidden, columns | one.columns(which), request)


def _joint_table(ones: list[View], request: SummaryRequest) -> Table:
    which, hidden = largest(ones, request.max_terms)
    columns = {one.responses[0]: format_column(one.coefficients[which]) for one in ones}
    return table_of(ones[0], which, hidden, columns, request)


def _notes(one: View, request: SummaryRequest, several: bool) -> list[Note]:
    analysis, notes = one.analysis, []
    if (
        not several
        and analysis.method.shrinks
        and (cosine := residual_cosine(analysis, one.column))
    ):
        notes.append(note("not_orthogonal", cosine=cosine, method=analysis.method.name))
    notes += _boundary_notes(one)
    if analysis.method.shrinks and one.df_resid < 1 and one.rsquared > _INTERPOLATES:
        notes.append(note("interpolates"))
    if not analysis.recipe.intercept:
        notes.append(note("no_intercept"))
    if analysis.options.cv is False:
        notes.append(note("not_validated"))
    else:
        notes += validation(analysis).notes
    if shows_nested(analysis, request.nested):
        if np.isnan(nested_score(analysis).rsquared).any():
            notes.append(note("too_few_to_nest"))
    elif choice(analysis).rule is not None and analysis.options.cv is not False:
        notes.append(note("not_nested"))
    return [*notes, *facts(analysis).notes]


def _boundary_notes(one: View) -> list[Note]:
    analysis = one.analysis
    tuned, notes = choice(analysis), []
    if tuned.rule is None:
        return []
    if not estimate(analysis).coefficients[1:][~analysis.recipe.unpenalized].any():
        return [note("all_slopes_zero", rule=tuned.rule)]
    for name, values in tuned.grid.shown.items():
        value, low, high = values[tuned.index], np.nanmin(values), np.nanmax(values)
        if low < high and value in (low, high) and not np.isinf(value):
            end = "smallest" if value == low else "largest"
            notes.append(note("at_boundary", parameter=name, end=end))
    return notes


def _merge(notes: dict[str, list[Note]]) -> list[str]:
    """Word once the notes that all responses share, and the others under their response's name."""
    shared = [n for n in next(iter(notes.values())) if all(n in own for own in notes.values())]
    others = [f"{name}: {n}" for name, own in notes.items() for n in own if n not in shared]
    return sentences(shared) + others


def _shorten(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"

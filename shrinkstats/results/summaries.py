"""Describe a result: in a few lines, or as a full summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.figures import nested_score
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.own_rows import is_apart
from shrinkstats.analysis.spectral import bands
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.display.tables import limit_headings
from shrinkstats.notes import Note, note, sentences
from shrinkstats.results import header
from shrinkstats.results.uncertainty import Uncertainty
from shrinkstats.results.view import Entries, View

MOST_TERMS = 20
_BRIEF_TERMS, _MOST_BANDS = 6, 6
_PER_SD = "coef × sd(x)"
_OPTIONAL = (_PER_SD, "t", "P(>0)", "VIP")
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
    terms: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if self.max_terms is not None:
            whole_number("max_terms", self.max_terms, least=0)


def brief(view: View) -> str:
    """Describe a result without running any cross-validation that has not been run."""
    analysis = view.analysis
    lines = [
        f"{view.title}: {_shorten(analysis.recipe.formula, 50)}",
        f"  {count_rows(view)} rows; predictors: {header.describe_predictors(analysis)}",
    ]
    for one in view.each()[:_BRIEF_TERMS]:
        measures = [
            ", ".join(f"{k} = {v}" for k, v in header.tuning_entries(one.analysis)),
            f"R² {format_fixed(one.rsquared)}",
        ]
        if validation.key in one.analysis.parts:
            measures.append(f"cross-validated R² {format_fixed(one.rsquared_cv)}")
        prefix = f"{one.only}: " if len(view.responses) > 1 else ""
        lines.append(f"  {prefix}{'; '.join(filter(None, measures))}")
    if len(view.responses) == 1:
        which, hidden = largest([view], _BRIEF_TERMS, keep_selected=False)
        cells = format_column(view.coefficients[which])
        names = [_shorten(name, 40) for name in _names(view, which, None)]
        width = max(map(len, names), default=0), max(map(len, cells), default=0)
        lines += [
            f"    {n:<{width[0]}}  {c:>{width[1]}}" for n, c in zip(names, cells, strict=True)
        ]
        lines += [f"    and {hidden} smaller; see .summary() and .params"] * (hidden > 0)
    return "\n".join(lines)


def brief_summary(view: View) -> Summary:
    """Give a notebook what `brief` gives a terminal."""
    analysis, ones, right = view.analysis, view.each()[:_BRIEF_TERMS], []
    left = [
        ("Observations", count_rows(view)),
        ("Predictors", header.describe_predictors(analysis)),
    ]
    for one in ones:
        prefix = f"{one.only}: " * (view.only is None)
        left += [(prefix + name, value) for name, value in header.tuning_entries(one.analysis)]
        right.append((f"{prefix}R², in-sample", format_fixed(one.rsquared)))
        if validation.key in one.analysis.parts:
            right.append((f"{prefix}R², cross-validated", format_fixed(one.rsquared_cv)))
    which, hidden = largest(ones, _BRIEF_TERMS, keep_selected=False)
    table = _joint_table(ones, which, hidden, SummaryRequest(None, None, None, 0.05, None, None))
    return Summary(f"{view.title}: {analysis.recipe.formula}", left, right, [table])


def summarize(view: View, request: SummaryRequest) -> Summary:
    """Build the summary of one response or of several."""
    analysis, ones, several = view.analysis, view.each(), view.only is None
    apart = several and is_apart(analysis)
    left = [
        (
            "Observations",
            f"{count_rows(view)}, by response" if apart else header.describe_rows(analysis),
        ),
        ("Predictors", header.describe_predictors(analysis)),
    ]
    if request.yname or (
        not several and (len(analysis.recipe.response_names) > 1 or is_apart(analysis))
    ):
        left.insert(0, ("Response", request.yname or view.responses[0]))
    if analysis.options.weights is not None and not apart:
        left.append(("Weights", f"sum {format_number(facts(analysis).total_weight)}"))
    is_one_model = len(view.analyses) == 1
    if is_one_model:
        left += header.of_model(analysis)
    notes: list[Note] = []
    if several:
        measures = _under_common_labels([header.measures(one, request.nested) for one in ones])
        right, tables = _overall(measures), [_response_table(ones, measures)]
    else:
        more_left, right = header.of_one_response(view, request.nested)
        left, tables = left + more_left, []

    which, hidden = _rows_to_show(ones, request)
    if by_bands := _shows_bands(analysis, request):
        which, hidden = (
            which[np.isnan(np.append(np.nan, _widest(ones)[0].analysis.recipe.axis)[which])],
            0,
        )
    if not by_bands or which.any():
        make = _joint_table if several else coefficient_table
        tables.append(make(ones, which, hidden, request))
        notes += [] if several else view.uncertainty().notes
    if is_one_model:
        more_tables, more_notes = view.extras()
        tables, notes = tables + more_tables, notes + more_notes
    if by_bands:
        tables += _band_tables(_widest(ones))
    if several:
        notes.append(note("see_one_response", response=view.responses[0]))
    worded = sentences(notes) + _merge({one.responses[0]: _notes(one, request) for one in ones})
    title = request.title or f"{view.title}: {analysis.recipe.formula}"
    return Summary(title, left, right, tables, worded)


def _rows_to_show(ones: list[View], request: SummaryRequest) -> tuple[Ints, int]:
    if request.terms is not None:
        return _widest(ones)[0].named(request.terms), 0
    return largest(ones, None if _shows_bands(ones[0].analysis, request) else request.max_terms)


def _shows_bands(analysis: Analysis, request: SummaryRequest) -> bool:
    """Tell whether bands stand in for single channels: unless those were selected or asked for."""
    as_usual = request.terms is None and request.max_terms == MOST_TERMS and request.xname is None
    method = analysis.method
    return as_usual and method.shrinks and not method.selects and header.is_spectral(analysis)


def _band_tables(ones: list[View]) -> list[Table]:
    axis, sizes = ones[0].analysis.recipe.axis, np.sum([_sizes(one) for one in ones], axis=0)
    rows = [
        [
            " to ".join(dict.fromkeys(f"{end:g}" for end in axis[band.channels[[0, -1]]])),
            str(len(band.channels)),
            f"{axis[band.peak]:g}",
            format_fixed(band.share, 2),
        ]
        for band in bands(axis, sizes)[:_MOST_BANDS]
    ]
    title = f"The bands that matter most, by their share of the sum of |{_PER_SD}|"
    return [Table(["Band", "channels", "peak", "share"], rows, title)] if rows else []


def count_rows(view: View) -> str:
    """Count the rows used, as a range if the responses have their own."""
    counts = sorted(facts(analysis).n for analysis in view.analyses)
    return " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))


def _under_common_labels(measures: list[dict[str, float]]) -> list[dict[str, float]]:
    """Leave the folds unnamed if the responses, on rows of their own, have different kinds."""
    if len({tuple(each)[1:2] for each in measures}) == 1:
        return measures
    return [
        {"R², cross-validated" if k == 1 else label: each[label] for k, label in enumerate(each)}
        for each in measures
    ]


def _widest(ones: list[View]) -> list[View]:
    """Keep the responses with the most columns. On its own rows, one may lack a factor's level."""
    names = max((one.analysis.recipe.names for one in ones), key=len)
    return [one for one in ones if one.analysis.recipe.names.equals(names)]


def _common(measures: list[dict[str, float]]) -> list[str]:
    return [name for name in measures[0] if all(name in each for each in measures)]


def _overall(measures: list[dict[str, float]]) -> Entries:
    means = {name: np.mean([each[name] for each in measures]) for name in _common(measures)}
    return [(f"Mean {name}", format_fixed(float(value))) for name, value in means.items()]


def _response_table(ones: list[View], measures: list[dict[str, float]]) -> Table:
    labels = _common(measures)
    separate = [] if ones[0].analysis.method.joint else list(estimate(ones[0].analysis).tuning)
    rmse = "RMSE" + " / CV" * (len(labels) > 1)
    counted = ["n"] * is_apart(ones[0].analysis)
    headings = ["Response", *counted, *separate, *["R²", "R² CV", "R² nested"][: len(labels)], rmse]
    rows = [
        [
            one.responses[0],
            *(str(facts(one.analysis).n) for _ in counted),
            *(format_number(estimate(one.analysis).tuning[name]) for name in separate),
            *(format_fixed(each[label]) for label in labels),
            header.rmse(one),
        ]
        for one, each in zip(ones, measures, strict=True)
    ]
    return Table(headings, rows)


def _sizes(one: View) -> Floats:
    """Measure each slope in standard deviations of the response per standard deviation."""
    analysis = one.analysis
    spread = np.sqrt(facts(analysis).tss[one.column])
    sizes: Floats = np.abs(one.coefficients[1:]) * estimate(analysis).sd / spread
    return sizes


def largest(ones: list[View], most: int | None, *, keep_selected: bool = True) -> tuple[Ints, int]:
    """Pick the intercept and the largest slopes, in the design's order; count the others.

    Penalized and unpenalized slopes each get ``most`` rows, and every selected one is kept.
    """
    ones = _widest(ones)
    analysis = ones[0].analysis
    slopes = np.unique(np.concatenate([one.slopes_to_show() for one in ones]))
    sizes = np.max([_sizes(one)[slopes - 1] for one in ones], axis=0)
    ranked = slopes[np.argsort(-sizes, kind="stable")]
    is_free = analysis.recipe.unpenalized[ranked - 1]
    penalized = ranked[~is_free][: None if keep_selected and analysis.method.selects else most]
    kept = np.sort(np.concatenate([penalized, ranked[is_free][:most]]))
    intercept = np.zeros(int(analysis.recipe.intercept), dtype=int)
    return np.concatenate([intercept, kept]), len(slopes) - len(kept)


def _names(one: View, which: Ints, xname: list[str] | None) -> list[str]:
    if xname is not None:
        return [str(xname[position]) for position in which - one.positions[0]]
    names = one.analysis.recipe.names.array
    return [names[position - 1] if position else "Intercept" for position in which.tolist()]


def table_of(
    one: View, which: Ints, hidden: int, columns: Mapping[str, list[str]], request: SummaryRequest
) -> Table:
    """Make a table of formatted columns with a row for each of these coefficients.

    Unpenalized terms come last, with the intercept, under a heading of their own.
    """
    shown = np.count_nonzero(which)
    title = f"The {shown} largest of {shown + hidden} coefficients, for their predictors' spread"
    names = _names(one, which, request.xname)
    rows = [list(row) for row in zip(names, *columns.values(), strict=True)]
    is_free = np.append(True, one.analysis.recipe.unpenalized)[which]
    if is_free[which > 0].any():
        free = [rows[k] for k in np.flatnonzero(is_free)]
        rows = [rows[k] for k in np.flatnonzero(~is_free)]
        rows += [["Unpenalized", *[""] * len(columns)], *free]
    return Table(["", *columns], rows, title if hidden else "", _OPTIONAL)


def spread_columns(uncertainty: Uncertainty, which: Ints, alpha: float) -> dict[str, list[str]]:
    """Format standard errors and limits, under headings that say what kind they are."""
    limits = format_column(uncertainty.spread.interval(which, alpha).ravel())
    lower, upper = limit_headings(uncertainty.interval_label, alpha)
    sd = format_column(uncertainty.spread.sd(which))
    return {uncertainty.sd_label: sd, lower: limits[::2], upper: limits[1::2]}


def coefficient_table(ones: list[View], which: Ints, hidden: int, request: SummaryRequest) -> Table:
    """Tabulate one response's coefficients, with whatever its family knows of them."""
    (one,) = ones
    coefficients, uncertainty = one.coefficients[which], one.uncertainty()
    columns = {"coef": format_column(coefficients)}
    if uncertainty.cov_type != "none":
        columns |= spread_columns(uncertainty, which, request.alpha)
    columns |= one.columns(which)
    if one.analysis.method.shrinks:
        sd = np.append(np.nan, estimate(one.analysis).sd)
        columns[_PER_SD] = format_column(coefficients * sd[which])
    return table_of(one, which, hidden, columns, request)


def _joint_table(ones: list[View], which: Ints, hidden: int, request: SummaryRequest) -> Table:
    widest, columns = _widest(ones)[0], {}
    for one in ones:
        places = one.analysis.recipe.names.get_indexer(widest.analysis.recipe.names)
        slopes = np.append(one.coefficients[1:], np.nan)[places]
        columns[one.responses[0]] = format_column(np.append(one.coefficients[0], slopes)[which])
    table = table_of(widest, which, hidden, columns, request)
    # With fewer levels, a factor may be coded by columns that the widest response lacks.
    slopes_of = [pd.Series(one.coefficients[1:], one.analysis.recipe.names) for one in ones]
    others = pd.concat([each.drop(widest.labels(), errors="ignore") for each in slopes_of], axis=1)
    more = [
        [name, *format_column(row)]
        for name, row in zip(others.index, others.to_numpy(), strict=True)
    ]
    return replace(table, rows=[*more[: request.max_terms], *table.rows], optional=())


def _notes(one: View, request: SummaryRequest) -> list[Note]:
    analysis, notes = one.analysis, []
    notes += boundary_notes(one)
    if analysis.method.shrinks and one.df_resid < 1 and one.rsquared > _INTERPOLATES:
        notes.append(note("interpolates"))
    if not analysis.recipe.intercept:
        notes.append(note("no_intercept"))
    if analysis.options.cv is False:
        notes.append(note("not_validated"))
    else:
        notes += [*validation(analysis).notes, *order_notes(analysis)]
    if header.shows_nested(analysis, request.nested):
        if np.isnan(nested_score(analysis).rsquared).any():
            notes.append(note("too_few_to_nest"))
    elif choice(analysis).rule is not None and analysis.options.cv is not False:
        notes.append(note("not_nested"))
    return [*notes, *facts(analysis).notes]


def boundary_notes(one: View) -> list[Note]:
    """Say so if the chosen candidate has no slopes, or lies at an end of the grid."""
    analysis = one.analysis
    tuned, notes = choice(analysis), []
    if tuned.rule is None:
        return []
    if not estimate(analysis).coefficients[1:][~analysis.recipe.unpenalized].any():
        return [note("all_slopes_zero", rule=tuned.rule)]
    for name, values in tuned.grid.shown.items():
        value, low, high = values[tuned.index], np.nanmin(values), np.nanmax(values)
        # Nothing lies beyond zero or infinity.
        if low < high and value in (low, high) and 0 < value < np.inf:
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

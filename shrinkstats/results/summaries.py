"""Describe a result: in a few lines, or as a full summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.tuning import choice, nested, nesting_is_quick, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.results.diagnostics import residual_cosine
from shrinkstats.results.uncertainty import Uncertainty

if TYPE_CHECKING:
    from shrinkstats.results.base import Result

Facts = list[tuple[str, str]]

RULE_NAMES = {
    "min": "minimum CV",
    "1se": "one-SE rule",
    "gcv": "GCV",
    "reml": "REML",
    "hkb": "HKB rule",
    "lw": "LW rule",
    "cp": "Cp",
    "aic": "AIC",
    "bic": "BIC",
    "bartlett": "Bartlett's test",
}
_BRIEF_TERMS = 6
_INTERPOLATES = 0.999


@dataclass(frozen=True)
class Request:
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


def brief(result: "Result") -> str:
    """Describe a result without running any cross-validation that has not been run."""
    analysis = result._analysis
    lines = [
        f"{analysis.method.title}: {_shorten(analysis.recipe.formula, 50)}",
        f"  {facts(analysis).n} rows; predictors: {describe_predictors(analysis)}",
    ]
    for name in result.responses[:_BRIEF_TERMS]:
        one = result[name]
        measures = [describe_tuning(one._analysis), f"R² {format_fixed(one.rsquared)}"]
        if validation.__name__ in one._analysis.parts:
            measures.append(f"cross-validated R² {format_fixed(one.rsquared_cv)}")
        prefix = f"{name}: " if len(result.responses) > 1 else ""
        lines.append(f"  {prefix}{'; '.join(filter(None, measures))}")
    if len(result.responses) == 1:
        which, hidden = largest([result], _BRIEF_TERMS)
        cells = format_column(result._coefficients[which])
        names = [_shorten(name, 40) for name in _names(result, which, None)]
        width = max(map(len, names), default=0), max(map(len, cells), default=0)
        lines += [
            f"    {n:<{width[0]}}  {c:>{width[1]}}" for n, c in zip(names, cells, strict=True)
        ]
        lines += [f"    and {hidden} smaller; see .summary() and .params"] * (hidden > 0)
    return "\n".join(lines)


def summarize(result: "Result", request: Request) -> Summary:
    """Build the summary of one response or of several."""
    analysis, several = result._analysis, len(result.responses) > 1
    sums = facts(analysis)
    dropped = f" ({sums.n_dropped} dropped)" if sums.n_dropped else ""
    left = [("Observations", f"{sums.n}{dropped}"), ("Predictors", describe_predictors(analysis))]
    if request.yname or (len(analysis.recipe.response_names) > 1 and not several):
        left.insert(0, ("Response", request.yname or result.responses[0]))
    if analysis.options.weights is not None:
        left.append(("Weights", f"sum {format_number(sums.total_weight)}"))
    if analysis.method.joint or not several:
        left += _tuning_facts(analysis)
    ones = [result[name] for name in result.responses]
    measures = [_measures(one, request) for one in ones]
    if several:
        right, tables = (
            _overall(measures),
            [_response_table(ones, measures), _joint_table(ones, request)],
        )
    else:
        more_left, more_right = result._summary_facts()
        if analysis.method.shrinks and np.isfinite(result.df_model):
            left.append(("Effective df", format_fixed(result.df_model, 2)))
        left += more_left
        right = _single(result, measures[0]) + more_right
        tables = [_coefficient_table(result, request)]
    notes = [] if several else list(result._uncertainty().notes)
    if analysis.method.joint or not several:
        more_tables, more_notes = result._summary_extras()
        tables, notes = tables + more_tables, notes + more_notes
    if several:
        first = result.responses[0]
        notes.append(f"fit[{first!r}].summary() and the like give intervals and details.")
    notes += _merge({one.responses[0]: _notes(one, request, several) for one in ones})
    title = request.title or f"{analysis.method.title}: {analysis.recipe.formula}"
    return Summary(title, left, right, tables, notes)


def describe_tuning(analysis: Analysis) -> str:
    """Give the tuning in words, as in ``delta = 3.1 (minimum CV)``."""
    return ", ".join(f"{name} = {value}" for name, value in _tuning_facts(analysis))


def _tuning_facts(analysis: Analysis) -> Facts:
    tuned = choice(analysis)
    rows = []
    for name, value in estimate(analysis).tuning.items():
        varied = name in tuned.grid and len(np.unique(tuned.grid[name])) > 1
        how = f" ({RULE_NAMES[tuned.rule]})" if tuned.rule and varied else ""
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


def _shows_nested(analysis: Analysis, request: Request) -> bool:
    if choice(analysis).rule is None or analysis.options.cv is False:
        return False
    return nesting_is_quick(analysis) if request.nested is None else request.nested


def _measures(one: "Result", request: Request) -> dict[str, float]:
    """Give one response's R² values, keyed by their labels."""
    analysis = one._analysis
    measures = {"R², in-sample": one.rsquared}
    if analysis.options.cv is not False:
        measures[f"R², cross-validated ({validation(analysis).description})"] = one.rsquared_cv
    if _shows_nested(analysis, request):
        measures["R², nested (allows for tuning)"] = one.rsquared_nested
    return measures


def _rmse(one: "Result") -> str:
    in_sample = np.sqrt(one.ssr / facts(one._analysis).total_weight)
    values = [in_sample] if one._analysis.options.cv is False else [in_sample, one.rmse_cv]
    return " / ".join(format_number(value, 3) for value in values)


def _single(one: "Result", measures: dict[str, float]) -> Facts:
    label = "RMSE, in-sample" + " / CV" * (one._analysis.options.cv is not False)
    return [*((name, format_fixed(value)) for name, value in measures.items()), (label, _rmse(one))]


def _common(measures: list[dict[str, float]]) -> list[str]:
    return [name for name in measures[0] if all(name in each for each in measures)]


def _overall(measures: list[dict[str, float]]) -> Facts:
    means = {name: np.mean([each[name] for each in measures]) for name in _common(measures)}
    return [(f"Mean {name}", format_fixed(float(value))) for name, value in means.items()]


def _response_table(ones: list["Result"], measures: list[dict[str, float]]) -> Table:
    labels = _common(measures)
    separate = [] if ones[0]._analysis.method.joint else list(ones[0].tuning)
    rmse = "RMSE" + " / CV" * (len(labels) > 1)
    header = ["Response", *separate, *["R²", "R² CV", "R² nested"][: len(labels)], rmse]
    rows = [
        [
            one.responses[0],
            *(format_number(one.tuning[name]) for name in separate),
            *(format_fixed(each[label]) for label in labels),
            _rmse(one),
        ]
        for one, each in zip(ones, measures, strict=True)
    ]
    return Table(header, rows)


def _sizes(one: "Result") -> Floats:
    """Measure each slope in standard deviations of the response per standard deviation."""
    analysis = one._analysis
    spread = np.sqrt(facts(analysis).tss[one._column])
    sizes: Floats = np.abs(one._coefficients[1:]) * estimate(analysis).sd / spread
    return sizes


def largest(ones: list["Result"], most: int | None) -> tuple[Ints, int]:
    """Pick the intercept and the largest slopes, in the design's order; count the others."""
    slopes = np.unique(np.concatenate([one._summary_candidates() for one in ones]))
    sizes = np.max([_sizes(one)[slopes - 1] for one in ones], axis=0)
    kept = np.sort(slopes[np.argsort(-sizes, kind="stable")[:most]])
    intercept = np.zeros(int(ones[0]._analysis.recipe.intercept), dtype=int)
    return np.concatenate([intercept, kept]), len(slopes) - len(kept)


def _names(one: "Result", which: Ints, xname: list[str] | None) -> list[str]:
    if xname is not None:
        return [str(xname[position]) for position in which - one._all[0]]
    names = iter(one._analysis.recipe.names[which[which > 0] - 1])
    return [next(names) if position else "Intercept" for position in which]


def table_of(
    one: "Result", which: Ints, hidden: int, columns: Mapping[str, list[str]], request: Request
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


def _coefficient_table(one: "Result", request: Request) -> Table:
    analysis, uncertainty = one._analysis, one._uncertainty()
    which, hidden = largest([one], request.max_terms)
    coefficients = one._coefficients[which]
    columns = {"coef": format_column(coefficients)}
    if analysis.method.shrinks and analysis.options.standardize is not False:
        divisors = np.concatenate([[np.nan], estimate(analysis).divisors])
        columns["std. coef"] = format_column(coefficients * divisors[which])
    if uncertainty.cov_type != "none":
        columns |= spread_columns(uncertainty, which, request.alpha)
    return table_of(one, which, hidden, columns | one._summary_columns(which), request)


def _joint_table(ones: list["Result"], request: Request) -> Table:
    which, hidden = largest(ones, request.max_terms)
    columns = {one.responses[0]: format_column(one._coefficients[which]) for one in ones}
    return table_of(ones[0], which, hidden, columns, request)


def _notes(one: "Result", request: Request, several: bool) -> list[str]:
    analysis, notes = one._analysis, []
    if (
        not several
        and analysis.method.shrinks
        and (cosine := residual_cosine(analysis, one._column))
    ):
        notes.append(
            f"Residuals are not orthogonal to the fit (cosine {format_fixed(cosine, 2)}), "
            f"as expected of {analysis.method.name}."
        )
    notes += _boundary_notes(one)
    if analysis.method.shrinks and one.df_resid < 1 and one.rsquared > _INTERPOLATES:
        notes.append("The fit passes through nearly every row, so in-sample R² says nothing.")
    if not analysis.recipe.intercept:
        notes.append("There is no intercept, so nothing is centred and R² is uncentred.")
    if analysis.options.cv is False:
        notes.append("Cross-validation is off (cv=False); in-sample R² overstates the fit.")
    else:
        notes += validation(analysis).notes
    if _shows_nested(analysis, request):
        if np.isnan(nested(analysis).rsquared).any():
            notes.append("Nested validation needs at least 3 folds.")
    elif choice(analysis).rule is not None and analysis.options.cv is not False:
        notes.append(
            "Tuning makes the cross-validated R² optimistic. For the nested R², which would take "
            "a while here, use summary(nested=True) or rsquared_nested."
        )
    return [*notes, *facts(analysis).notes]


def _boundary_notes(one: "Result") -> list[str]:
    analysis = one._analysis
    tuned, notes = choice(analysis), []
    if tuned.rule is None:
        return []
    if not estimate(analysis).coefficients[1:][~analysis.recipe.unpenalized].any():
        margin = " by more than a standard error" * (tuned.rule == "1se")
        return [
            f"No candidate beat the model without these predictors{margin}, so their slopes are "
            "all 0."
        ]
    for name, values in tuned.grid.shown.items():
        value, low, high = values[tuned.index], np.nanmin(values), np.nanmax(values)
        if low < high and value in (low, high) and not np.isinf(value):
            end = "smallest" if value == low else "largest"
            notes.append(f"The chosen {name} is at a boundary: it is the {end} of the candidates.")
    return notes


def _merge(notes: dict[str, list[str]]) -> list[str]:
    """List once the notes that all responses share, and the others under their response's name."""
    shared = [
        note for note in next(iter(notes.values())) if all(note in own for own in notes.values())
    ]
    return shared + [f"{name}: {n}" for name, own in notes.items() for n in own if n not in shared]


def _shorten(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"

"""Charts of one column's effect, and of how an estimate depends on ridge's prior."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shrinkstats.analysis.options import check_alpha
from shrinkstats.analysis.posterior import integrated_posterior, posterior_at
from shrinkstats.analysis.priors import has_several_priors
from shrinkstats.analysis.robust import linear_spread
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots import effects as drawing
from shrinkstats.display.plots import style
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.effects import Band
from shrinkstats.errors import LimitError, OptionError, UnavailableError
from shrinkstats.formula.movable import find_columns, is_factor
from shrinkstats.formula.scenarios import Effects, Scenario, Scenarios
from shrinkstats.inference.linear_spreads import RidgeSpread
from shrinkstats.notes import Note
from shrinkstats.results import questions
from shrinkstats.results.base import Result
from shrinkstats.results.view import View, view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS, _MOST_ROWS, _MOST_CELLS, _MOST_CURVES = 30, 2_000, 400_000, 12
# A positive column whose top lies this many times farther from its median than its bottom does.
_SKEWED = 8.0
_REACH = 300.0


def effect(one: Result, column: Any, by: Any, alpha: float, residuals: bool) -> Chart:
    """Chart the mean prediction along one column, less the mean prediction of the rows."""
    check_alpha(alpha)
    view = view_of(one)
    design, recipe = view.analysis.study.design, view.analysis.recipe
    at, other = _one_column(view, column), None if by is None else _one_column(view, by)
    if at == other:
        raise OptionError("by must name another column than the one that is drawn.")
    most = min(_MOST_ROWS, max(_MOST_CELLS // max(recipe.n_columns, 1), 100), len(design.x))
    some = np.linspace(0, len(design.x) - 1, most).astype(int)
    rows = Scenarios(recipe, design.table.iloc[some])
    left, baseline = one.resid.to_numpy()[some][rows.complete], rows.mean({})
    levels, x = rows.levels(at) if is_factor(recipe, at) else ({}, rows.numbers(at))
    cells, bands = list(levels.values()), []
    settings, setting_of_row = _settings(rows, other)
    for number, (name, setting) in enumerate(settings.items()):
        own = (setting_of_row == number) & np.isfinite(x)
        if not own.any():
            continue
        grid = np.unique(x[own]) if levels else _grid(x[own])
        moved = [rows.mean(setting | {at: cells[v] if levels else v}) - baseline for v in grid]
        names, table = [""] * len(grid), np.array(moved)
        found = questions.answers(view, Effects(names, names, table[:, :-1], table[:, -1]), alpha)
        line = found[["estimate", "lower", "upper"]].to_numpy().T
        points = x[own], np.interp(x[own], grid, line[0]) + left[own]
        bands.append(Band(name, grid, line[0], line[1], line[2], points if residuals else None))
    name, kind = recipe.layout.header[at], view.uncertainty().interval_label

    def draw(ax: "Axes") -> None:
        if levels:
            drawing.levels(ax, bands, list(levels))
        else:
            drawing.curves(ax, bands)
            ax.set_xscale("log" if _is_skewed(x[np.isfinite(x)]) else "linear")
        style.label_axes(
            ax, style.shorten(name, 40), f"Effect on {style.shorten(one.responses[0])}"
        )
        title = None if other is None else style.shorten(recipe.layout.header[other])
        style.legend(ax, beside=True, title=title)

    band = f", with {100 * (1 - alpha):g}% {kind} limits" if kind else ""
    return Chart(
        f"Effect of {style.shorten(name)}{band}",
        draw,
        "The mean prediction if every row had this value, less the mean prediction of the rows as "
        "they are. Points add each row's residual to it.",
    )


def sensitivity(one: Result, term: Any, by: Any, alpha: float) -> Chart:
    """Chart a coefficient, a contrast or an effect against δ, with its interval at each."""
    check_alpha(alpha)
    view = view_of(one)
    law, own = integrated_posterior(view.analysis), linear_spread(view.analysis)
    if isinstance(own, Note):
        raise UnavailableError(str(own))
    own = own if isinstance(own, RidgeSpread) else RidgeSpread(own.estimate, law, own.sandwich, 0.0)
    is_multiple = has_several_priors(view.analysis)
    chosen = own.delta
    if not len(law.geometry.d):
        raise UnavailableError("No predictor varies, so nothing depends on the penalty.")
    asked = _asked(view, term, by)
    shown = np.flatnonzero(asked.functions.any(axis=1))
    if not 0 < len(shown) <= _MOST_CURVES:
        raise LimitError(f"That makes {len(shown)} curves; 1 to {_MOST_CURVES} can be drawn.")
    functions, offsets = asked.functions[shown], asked.offsets[shown]
    anchors = [law.typical_delta, *[chosen] * (0 < chosen < np.inf)]
    deltas = np.geomspace(min(anchors) / _REACH, max(anchors) * _REACH, 2 * _POINTS + 1)
    spreads = [_fixed_at(view, own, delta) for delta in deltas]
    margins = np.array(
        [spread.margins(functions, alpha).shifted(offsets, alpha) for spread in spreads]
    )
    values = np.array([functions @ spread.estimate + offsets for spread in spreads])
    bands = [
        Band(
            asked.names[at] * (len(shown) > 1),
            deltas,
            values[:, k],
            margins[:, 1, k],
            margins[:, 2, k],
        )
        for k, at in enumerate(shown)
    ]

    def draw(ax: "Axes") -> None:
        prior_sds = np.array([each.law.prior_sd for each in spreads])
        drawing.along_penalty(ax, bands, chosen, None if is_multiple else prior_sds)
        measure = style.shorten(asked.names[shown[0]], 36) if len(shown) == 1 else "Estimate"
        style.label_axes(ax, "Multiple of every δ" if is_multiple else "Penalty δ", measure)
        style.legend(ax, beside=len(shown) > 1)

    return Chart(
        f"Sensitivity to the prior, with {100 * (1 - alpha):g}% credible limits",
        draw,
        "The estimate and its interval if δ were fixed at each value. A conclusion that holds "
        "along the curve does not rest on the choice of δ.",
    )


def _fixed_at(view: View, own: RidgeSpread, delta: float) -> RidgeSpread:
    """Give the estimate and the errors that the fit would have at a fixed δ."""
    law = posterior_at(view.analysis, delta)
    mean = law.coefficient_law(np.arange(len(own.estimate))).mean()
    return replace(own, estimate=mean, law=law, delta=delta)


def _asked(view: View, term: Any, by: Any) -> Effects:
    """Read text as coefficients if it can be, and anything else as columns that move."""
    if by is None and not isinstance(term, list | tuple):
        try:
            return questions.contrasts_of(view, term)
        except OptionError:
            if not isinstance(term, str):
                raise
    return questions.effects_of(view, term, "iqr" if by is None else by, None)


def _one_column(view: View, name: Any) -> int:
    found = find_columns(view.analysis.recipe, name)
    if len(found) > 1:
        raise OptionError(
            f"plot.effect draws one column at a time, not {len(found)}. effect() moves several."
        )
    return int(found[0])


def _settings(rows: Scenarios, column: int | None) -> tuple[dict[str, Scenario], Ints]:
    """Give a scenario for each curve, and each row's: its level, or its nearest quartile."""
    if column is None:
        return {"": {}}, np.zeros(np.count_nonzero(rows.complete), dtype=int)
    if is_factor(rows.recipe, column):
        levels, codes = rows.levels(column)
        if len(levels) > _MOST_CURVES:
            raise LimitError(f"by has {len(levels)} levels; at most {_MOST_CURVES} can be drawn.")
        return {name: {column: cell} for name, cell in levels.items()}, codes
    values = rows.numbers(column)
    known = values[np.isfinite(values)]
    marks = np.unique(known)
    if len(marks) > 3:
        marks = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="nearest"))
    nearest = np.abs(values[:, None] - marks).argmin(axis=1)
    return {f"{mark:.6g}": {column: mark} for mark in marks}, nearest


def _grid(values: Floats) -> Floats:
    """Cover the values' range evenly, and again more finely where they crowd."""
    even = np.linspace(values.min(), values.max(), _POINTS)
    return np.union1d(even, np.quantile(values, np.linspace(0, 1, _POINTS)))


def _is_skewed(values: Floats | Ints) -> bool:
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return bool(low > 0 and high - middle > _SKEWED * (middle - low) > 0)

"""Read time series from a table, making sure that its rows follow each other in time."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula import Design, build_design
from shrinkstats.formula.blocks import check_blocks
from shrinkstats.formula.syntax import parse
from shrinkstats.notes import Note, note

_WEEK = pd.Timedelta(days=7)
# Months and years differ a little in length; a step this much longer than usual skips a row.
_SKIP = 1.5


def read_series(formula: str, data: Any, options: Options) -> tuple[pd.DataFrame, list[Note]]:
    """Return the series over the span that they all cover, and notes for the summary."""
    design = build_design(
        formula,
        data,
        one_hot=False,
        response="none",
        context=options.context,
        screen=options.screen,
    )
    _check_terms(formula, design)
    for before in np.flatnonzero(np.diff(design.positions) > 1)[:1]:
        raise DataError(
            f"Values are missing between rows {design.index[before]} and "
            f"{design.index[before + 1]}. Leaving rows out would join times that are not "
            "neighbours: fill the gap, or pass the rows on one side of it."
        )
    notes = [*design.notes, *_check_times(design)]
    if design.n_dropped:
        notes.append(note("ends_trimmed", count=design.n_dropped))
    if source := design.attrs.get("note"):
        notes.append(note("source", text=str(source)))
    return pd.DataFrame(design.x, design.index, design.recipe.names, copy=True), notes


def _check_terms(formula: str, design: Design) -> None:
    recipe = design.recipe
    check_blocks(recipe.blocks, "johansen")
    if parse(formula).left or design.offset is not None or not recipe.n_columns:
        raise FormulaError("List the series without a response or offset, as in 'a + b + c'.")
    if not recipe.intercept:
        raise FormulaError("For a model without a constant use deterministic='none', not '- 1'.")
    if recipe.is_indicator.any():
        name = recipe.names[int(recipe.is_indicator.argmax())]
        raise DataError(f"{name!r} comes from a factor or a flag, and a series must be numeric.")


def _check_times(design: Design) -> list[Note]:
    """Judge the rows by their dates: those of the index, or of the table's only date column."""
    times = design.index
    if not isinstance(times, pd.DatetimeIndex | pd.PeriodIndex):
        assert design.builder is not None
        dated = [at for at, kind in design.builder.table.kinds.items() if kind == "M"]
        if len(dated) != 1 or (column := design.table.iloc[:, dated[0]]).hasnans:
            return _numbering_notes(times)
        times = pd.DatetimeIndex(column)
    stamps = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    steps = pd.Series(stamps[1:] - stamps[:-1])
    for row in np.flatnonzero(steps <= pd.Timedelta(0))[:1]:
        raise DataError(
            f"The rows must run forward in time, one for each date, but {times[row + 1]} follows "
            f"{times[row]}. Sort the table by date."
        )
    if not len(steps) or steps.max() <= _SKIP * steps.median():
        return []
    row = int(steps.argmax())
    skip = f"The dates skip from {times[row]} to {times[row + 1]}"
    if steps.median() >= _WEEK:
        raise DataError(f"{skip}. Fill the gap, or pass the rows on one side of it.")
    return [note("dates_skip", times=float(steps.max() / steps.median()))]


def _numbering_notes(index: pd.Index) -> list[Note]:
    if pd.api.types.is_integer_dtype(index) and (
        np.diff(index, 2).any() or not index.is_monotonic_increasing
    ):
        return [note("uneven_labels")]
    return []

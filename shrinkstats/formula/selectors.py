"""Selectors, which choose many columns at once by their headers."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import FormulaError
from shrinkstats.formula.axis import header_numbers
from shrinkstats.formula.diagnosis import warn, why_absent, wrong_separator
from shrinkstats.formula.tables import SourceTable


def cols(table: SourceTable, ends: list[Any]) -> Ints:
    """Select by the number in the header, or by position between two names; both ends count."""
    if len(ends) == 2 and all(isinstance(end, numbers.Real) for end in ends):
        axis = header_numbers(table.header)
        chosen = np.flatnonzero((axis >= min(ends)) & (axis <= max(ends)))
        if len(chosen):
            _warn_of_unread_headers(table.header, axis, chosen, ends)
            return chosen
        found = "No header is a number such as 850 or '850 nm': give two names instead."
        if not np.isnan(axis).all():
            found = f"The numbered headers run from {np.nanmin(axis):g} to {np.nanmax(axis):g}."
        raise FormulaError(
            f"cols({ends[0]}, {ends[1]}) selects no columns. {found}{wrong_separator(table)}"
        )
    if len(ends) != 2 or not all(isinstance(end, str) for end in ends):
        raise FormulaError(
            'cols() takes two numbers or two names: cols(850, 1050), cols("a", "b").'
        )
    for name in ends:
        if name not in table.header:
            raise FormulaError(f"The table has no column {name!r}.{why_absent(name, table)}")
    first, last = sorted(table.position(name) for name in ends)
    return np.arange(first, last + 1)


def _warn_of_unread_headers(header: pd.Index, axis: Floats, chosen: Ints, ends: list[Any]) -> None:
    """Point out a channel that a slip in its header, or a comma for thousands, would leave out."""
    holes = chosen[:-1][np.diff(chosen) == 2] + 1
    beside = [at for at in (chosen[0] - 1, chosen[-1] + 1) if 0 <= at < len(axis)]
    thousands = [
        at for at in beside if "," in header[at] and min(ends) <= 1000 * axis[at] <= max(ends)
    ]
    for at in [*holes[np.isnan(axis[holes])], *thousands][:1]:
        warn(
            f"cols({ends[0]}, {ends[1]}) leaves out the column {header[at]!r}, which stands among "
            "the others. If it is a channel, rename it to a plain number."
        )


def starts_with(table: SourceTable, prefixes: list[Any]) -> Ints:
    """Select the columns whose names start with one of the prefixes."""
    return _with_affix(table, prefixes, "starts", "nm_")


def ends_with(table: SourceTable, suffixes: list[Any]) -> Ints:
    """Select the columns whose names end with one of the suffixes."""
    return _with_affix(table, suffixes, "ends", "_ppm")


def _with_affix(table: SourceTable, affixes: list[Any], side: str, example: str) -> Ints:
    if not affixes or not all(isinstance(affix, str) for affix in affixes):
        raise FormulaError(f'{side}_with() takes text, as in {side}_with("{example}").')
    # A stray space in a header must not quietly cost the model a column.
    names = table.header.str.lstrip() if side == "starts" else table.header.str.rstrip()
    chosen = np.flatnonzero(getattr(names.str, f"{side}with")(tuple(affixes)))
    if not len(chosen):
        near = names[getattr(names.str.lower().str, f"{side}with")(affixes[0].lower())]
        hint = (
            f" Letter case matters: there is {near[0]!r}." if len(near) else wrong_separator(table)
        )
        raise FormulaError(f"No column's name {side} with {affixes[0]!r}.{hint}")
    return chosen


def matrix_columns(header: pd.Index, name: str) -> Ints:
    """Return the columns that ``as_frame`` made of the matrix ``name``."""
    return np.flatnonzero(header.str.startswith(f"{name}[") & header.str.endswith("]"))


SELECTORS: dict[str, Callable[[SourceTable, list[Any]], Ints]] = {
    "cols": cols,
    "starts_with": starts_with,
    "ends_with": ends_with,
}

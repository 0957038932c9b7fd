"""What ``+`` and ``-`` mean between selectors and pretreated spectra: they join and remove."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import FormulaError
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.expressions import Call, Columns, Constant, Expression, calls_of
from shrinkstats.formula.functions import CUTS, PRETREATMENTS


def channels_read(expression: Expression) -> Ints:
    """Give the positions of the selected columns that a call turns into channels of its own."""
    match expression:
        case Columns(is_selection=True):
            return expression.positions
        case Call(args=args) if args:
            return np.concatenate([channels_read(arg) for arg in args])
    return np.empty(0, dtype=int)


def cut(spectrum: Call, positions: Ints, header: pd.Index) -> Call:
    """Drop the channels of the table's columns at ``positions``, after the call has been made."""
    names = header[positions].tolist()
    if not calls_of([spectrum], ["resample"]):
        return Call(spectrum.label, "<Without>", (spectrum, Constant("", names)))
    # Resampled channels have other headers, so each run of columns stands for its range.
    for run in np.split(wavelengths(names), np.flatnonzero(np.diff(positions) != 1) + 1):
        ends = Constant("", float(run.min())), Constant("", float(run.max()))
        spectrum = Call(spectrum.label, "<Outside>", (spectrum, *ends))
    return spectrum


def combined(
    label: str, left: Expression, right: Expression, adding: bool, header: pd.Index
) -> Expression | None:
    """Join or remove channels inside a pretreatment; give None if the sign is arithmetic."""
    if not adding:
        return _removed(label, left, right, header)
    if not (_is_spectrum(left, header) and _is_spectrum(right, header)):
        return None
    if isinstance(left, Columns) and isinstance(right, Columns):
        return _selection(label, np.union1d(left.positions, right.positions), left, right)
    if np.isin(channels_read(left), channels_read(right)).any() and not _is_cut(left):
        return None
    return Call(label, "<Join>", (_as_selection(left), _as_selection(right)))


def _removed(
    label: str, left: Expression, right: Expression, header: pd.Index
) -> Expression | None:
    if not (isinstance(right, Columns) and _is_spectrum(left, header)):
        return None
    is_there = np.isin(right.positions, channels_read(left))
    if not is_there.any():
        if not right.is_selection:  # such as a column of dark readings
            return None
        raise FormulaError(
            f"{left.label} has none of the columns of {right.label}, so subtracting them would "
            f"remove nothing. To subtract their values, write I({label})."
        )
    if isinstance(left, Call):
        return replace(cut(left, right.positions[is_there], header), label=label)
    assert isinstance(left, Columns)
    kept = left.positions[~np.isin(left.positions, right.positions)]
    if not len(kept):
        raise FormulaError(f"{label} leaves no columns.")
    return _selection(label, kept, left)


def _selection(label: str, positions: Ints, *sources: Columns) -> Columns:
    """Select columns. Neighbours share a stretch only if they did in one of the sources."""
    linked = np.zeros(len(positions) - 1, dtype=bool)
    for source in sources:
        at = pd.Index(source.positions).get_indexer(pd.Index(positions))
        linked |= (at[:-1] >= 0) & (np.diff(at) == 1) & ~np.isin(at[1:], source.breaks)
    breaks = tuple((np.flatnonzero(~linked) + 1).tolist())
    return Columns(label, positions, "number", is_selection=True, breaks=breaks)


def _is_spectrum(expression: Expression, header: pd.Index) -> bool:
    match expression:
        case Columns():
            return expression.is_selection or np.isfinite(
                wavelengths(header[expression.positions])[0]
            )
        case Call(function=name, is_users=False):
            return name in PRETREATMENTS or name in CUTS or name == "<Join>"
    return False


def _is_cut(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function in CUTS


def _as_selection(expression: Expression) -> Expression:
    if isinstance(expression, Columns):
        return replace(expression, is_selection=True)
    return expression

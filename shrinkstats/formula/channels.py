"""The channels of a spectrum: their axis, the stretches that they form, and cuts and joins."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.values import Block, numeric


def axis_of(x: Block) -> Floats | None:
    """Give the wavelengths, if every column has one."""
    if x.names is None or not x.separate:
        return None
    axis = wavelengths(x.names)
    return None if np.isnan(axis).any() else axis


def stretches(x: Block) -> list[Block]:
    """Cut a spectrum where channels were taken out, or where two ranges were joined."""
    if not x.breaks or x.names is None:
        return [x]
    ends = itertools.pairwise([0, *x.breaks, len(x.names)])
    return [replace(x, values=x.values[:, a:b], names=x.names[a:b], breaks=()) for a, b in ends]


def by_stretch(x: Block, treat: Callable[[Block], Block], least: int) -> Block:
    """Treat each stretch on its own. Each must have ``least`` channels."""
    parts = stretches(x)
    if len(parts) == 1:
        return treat(x)
    for names in (part.names for part in parts):
        if names and len(names) < least:
            raise ValueError(
                f"each stretch is treated apart and needs {least} channels, but that from "
                f"{names[0]} to {names[-1]} has {len(names)}; widen it or leave it out"
            )
    return joined(*map(treat, parts))


def joined(*spectra: Block) -> Block:
    """Put spectra side by side, each as a stretch of its own."""
    names: list[str] = []
    breaks: list[int] = []
    for spectrum in spectra:
        breaks += [len(names) + start for start in (0, *spectrum.breaks)]
        names += _names(spectrum)
    values = np.hstack([spectrum.values for spectrum in spectra])
    return Block(values, names, separate=True, breaks=tuple(breaks[1:]))


def within(x: Block, low: float, high: float) -> Block:
    """Keep the channels whose wavelengths are in a range; both ends count."""
    return _kept(x, _is_in_range(x, low, high))


def outside(x: Block, low: float, high: float) -> Block:
    """Drop the channels whose wavelengths are in a range."""
    return _kept(x, ~_is_in_range(x, low, high))


def without(x: Block, names: list[str]) -> Block:
    """Drop the channels with these headers."""
    return _kept(x, ~pd.Index(_names(x)).isin(names))


def _is_in_range(x: Block, low: float, high: float) -> Bools:
    if not (isinstance(low, Real) and isinstance(high, Real)):
        raise TypeError("the ends of the range must be numbers, as in cols(snv(x), 1100, 1500)")
    axis = wavelengths(_names(x))
    if np.isnan(axis).all():
        raise ValueError("its columns' headers are not numbers such as 850 or '850 nm'")
    is_in: Bools = (axis >= min(low, high)) & (axis <= max(low, high))
    if not is_in.any():
        raise ValueError(
            f"it has no channel from {low:g} to {high:g}; they run from {np.nanmin(axis):g} "
            f"to {np.nanmax(axis):g}"
        )
    return is_in


def _kept(x: Block, keep: Bools) -> Block:
    names, kept = _names(x), np.flatnonzero(keep)
    if not len(kept):
        raise ValueError("no channel is left")
    stretch = np.searchsorted(x.breaks, kept, side="right")
    breaks = np.flatnonzero((np.diff(kept) > 1) | (np.diff(stretch) > 0)) + 1
    return replace(
        x, values=x.values[:, kept], names=[names[at] for at in kept], breaks=(*breaks.tolist(),)
    )


def _names(x: Block) -> list[str]:
    if not numeric(x).separate or x.names is None:
        raise TypeError("it needs a spectrum, such as cols(850, 1050) or a pretreatment of that")
    return x.names


def spectra(x: Block, at_least: int) -> Floats:
    """Give the values of a spectrum that must have some number of channels."""
    values = numeric(x).values
    if values.shape[1] < at_least:
        raise ValueError(
            f"it works along each row, so it needs {at_least} or more columns, "
            "such as cols(850, 1050)"
        )
    return values


def axis_or_count(x: Block) -> Floats:
    """Give the wavelengths if they are distinct, and else the columns' positions."""
    axis = axis_of(x)
    if axis is None or len(np.unique(axis)) < len(axis):
        return np.arange(x.values.shape[1], dtype=np.float64)
    return axis

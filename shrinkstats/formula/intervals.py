"""``cut``, which makes a factor of the intervals that numbers fall in."""

import itertools
from typing import Any

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.formula.cells import as_level
from shrinkstats.formula.limits import MAX_BASIS_COLUMNS
from shrinkstats.formula.values import Block, Factor, Site, single, whole


def cut(
    x: Block, breaks: Any, labels: Any = None, *, right: bool = True, _site: Site, **options: Any
) -> Factor:
    """R's ``cut``. A number of intervals is learned; the outer two then take all beyond them."""
    values, state = single(x), _site.state
    closed = bool(options.pop("include.lowest", options.pop("include_lowest", False)))
    for name in options:
        raise TypeError(f"it takes breaks, labels, right and include.lowest, not {name}")
    if np.ndim(breaks) == 0:
        if not state:
            count = whole(breaks, "the number of intervals", 2, MAX_BASIS_COLUMNS)
            ends = _even_ends(_site.training(values), count)
            # A fold's intervals stand in for those of all the rows, under their names.
            names = _site.of_all_rows.get("names") or _names(ends, right, closed)
            state.update(inner=ends[1:-1], names=names)
        ends, names = np.r_[-np.inf, state["inner"], np.inf], state["names"]
    else:
        ends = np.sort(np.asarray(breaks, dtype=np.float64))
        if len(ends) < 2 or not (np.diff(ends) > 0).all():
            raise ValueError("breaks must be two or more different numbers")
        names = _names(ends, right, closed)

    codes = np.searchsorted(ends, values, side="left" if right else "right") - 1
    if closed:
        codes[values == ends[0 if right else -1]] = 0 if right else len(names) - 1
    codes[(codes >= len(names)) | ~np.isfinite(values)] = -1
    if _site.train is not None and (codes < 0).any():
        raise ValueError(
            f"{values[codes.argmin()]:g} is in none of its intervals; widen the breaks, as with "
            "-Inf and Inf, or give include.lowest=TRUE for a value at the outer break"
        )
    levels = tuple(names if labels is None else map(as_level, labels))
    if len(set(levels)) != len(names) or len(levels) != len(names):
        raise ValueError(f"labels must be {len(names)} different names, one for each interval")
    return Factor(codes, levels)


def _even_ends(rows: Floats, count: int) -> Floats:
    if not (span := np.ptp(rows)):
        raise ValueError("its column is constant")
    ends = np.linspace(rows.min(), rows.max(), count + 1)
    ends[[0, -1]] += [-span / 1000, span / 1000]
    return ends


def _names(ends: Floats, right: bool, closed: bool) -> list[str]:
    for digits in range(3, 18):
        shown = [f"{end:.{digits}g}".replace("inf", "Inf") for end in ends]
        if len(set(shown)) == len(shown):
            break
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in itertools.pairwise(shown)]
    if closed and right:
        names[0] = "[" + names[0][1:]
    elif closed:
        names[-1] = names[-1][:-1] + "]"
    return names

"""``compare(ranges=)``: cut the spectrum into ranges, search them, and fit the winners."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.range_search import Entrant, Found, count_steps, search_ranges
from shrinkstats.analysis.search import after_search
from shrinkstats.analysis.tuning import validation
from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError
from shrinkstats.problem.threads import one_thread
from shrinkstats.progress import progress_bar, progress_setting
from shrinkstats.results.base import Result, like
from shrinkstats.results.view import view_of
from shrinkstats.validation.crossval import is_cv_rule

Span: TypeAlias = tuple[float, float]

_MOST_RANGES = 100


def with_ranges(
    fits: dict[str, Result], ranges: Any, refit: Callable[[int, list[Span]], Result]
) -> tuple[dict[str, Result], pd.DataFrame]:
    """Add each fit's best range and the forward combination; tabulate every range's RMSECV.

    ``refit`` makes one of the fits again on some spans of its spectrum.
    """
    views = [view_of(fit) for fit in fits.values()]
    axes = [_axis(label, view.analysis) for label, view in zip(fits, views, strict=True)]
    channels = np.unique(np.concatenate([axis[np.isfinite(axis)] for axis in axes]))
    spans = _spans(ranges, channels)
    entrants = []
    for label, view, axis in zip(fits, views, axes, strict=True):
        members = (axis >= spans[:, :1]) & (axis <= spans[:, 1:])
        if not members.any():
            raise OptionError(f"{label} has no channel in any of the ranges.")
        entrants.append(Entrant(view.analyses, members, np.isnan(axis)))
    first = views[0].analysis
    with (
        progress_setting(first.options.progress),
        progress_bar(count_steps(entrants), "Searching ranges") as advance,
        progress_setting(False),
        one_thread(first.is_modest),
    ):
        search = search_ranges(entrants, advance)

    def fitted(found: Found) -> tuple[str, Result]:
        joined = _joined(spans[list(found.subset)], channels)
        fit, count = refit(found.entrant, joined), len(entrants) if found is search.combined else 1
        pairs = zip(view_of(fit).analyses, found.errors, strict=True)
        analyses = [after_search(*pair, fits=count, ranges=len(spans)) for pair in pairs]
        return f"{list(fits)[found.entrant]}, {' '.join(map(_name, joined))}", like(fit, analyses)

    # If nothing was added to the best range, the combination takes that range's place.
    rows = {(each.entrant, each.subset): each for each in (*search.singles, search.combined)}
    scale = validation(first).errors.mse[0, 0] / validation(first).errors.mse[0, -1]
    rmse = np.sqrt(search.losses.T * (scale if views[0].only else 1.0))
    index = pd.MultiIndex.from_arrays(list(spans.T), names=["low", "high"])
    table = pd.DataFrame(rmse, index, pd.Index(list(fits), name="fit"))
    return fits | dict(map(fitted, rows.values())), table


def _axis(label: str, analysis: Analysis) -> Floats:
    """Give each column's wavelength, or NaN; refuse a fit whose ranges cannot be searched."""
    recipe = analysis.recipe
    if analysis.method.selects or recipe.blocks or not is_cv_rule(analysis.rule):
        raise OptionError(
            f"ranges cannot be searched for {label}. It needs a method that keeps all its "
            "predictors, such as pls, pcr or ridge, tuned by cross-validation and without blocks."
        )
    axis = np.where(recipe.unpenalized, np.nan, recipe.axis)
    channels = axis[np.isfinite(axis)]
    if len(channels) < 2 or len(np.unique(channels)) < len(channels):
        raise OptionError(
            f"ranges needs one spectrum whose headers are numbers, such as 850 or '850 nm', but "
            f"{label} has none. Name the columns by wavelength, or number them."
        )
    return axis


def _spans(ranges: Any, channels: Floats) -> Floats:
    """Give the first and last wavelength of each range, (ranges, 2)."""
    most = min(len(channels), _MOST_RANGES)
    if isinstance(ranges, Integral) and 2 <= int(ranges) <= most:
        return np.array([part[[0, -1]] for part in np.array_split(channels, int(ranges))])
    try:
        spans = np.sort(np.array(ranges, dtype=float), axis=1)
    except (TypeError, ValueError):
        spans = np.zeros((0, 0))
    if spans.shape[1:] != (2,) or not 1 <= len(spans) <= most or not np.isfinite(spans).all():
        raise OptionError(
            f"ranges must be a number from 2 to {most}, or a list of up to {most} pairs such as "
            f"[(1100, 1400), (1600, 1800)]; not {ranges!r:.60}."
        )
    for low, high in spans[~((channels >= spans[:, :1]) & (channels <= spans[:, 1:])).any(axis=1)]:
        raise OptionError(
            f"The range {_name((low, high))} holds no channel; the spectrum runs from "
            f"{channels[0]:g} to {channels[-1]:g}."
        )
    return spans


def _joined(spans: Floats, channels: Floats) -> list[Span]:
    """Merge spans that overlap, or have no channel between them."""
    joined: list[Span] = []
    for low, high in sorted(spans.tolist()):
        if joined and not ((channels > joined[-1][1]) & (channels < low)).any():
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined


def _name(span: Sequence[float]) -> str:
    return "-".join(dict.fromkeys(f"{end:g}" for end in span))

"""Find rows at either end of a table that are totals, means or the like of the other rows.

A row is judged by how unlikely it is that a sample would agree so well, in every column tried,
with one statistic of the rest. A label such as "Total" lowers the bar, but is never enough.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.formula.tables import SourceTable, finite_rows, row_label

_DEPTH = 12  # rows at an end
_LEAST_SAMPLES = 3
_COLUMNS_TRIED, _LABEL_COLUMNS, _ROWS_TRIED = 12, 4, 2000
_BY_CHANCE = 3e-6
_ONE_PLACE = 0.03  # a total in the very last row is one guess, where the others are many
_DIGITS = 6
_NEIGHBOURHOODS = (1, 9)  # in units of the last digit
_FROM_MOMENTS = ("sum", "mean", "standard deviation", "standard deviation", "standard error")
_LABELLED: dict[str, tuple[str, Callable[..., Any]]] = {
    "sum": ("totals?|sums?|summe|summa", np.nansum),
    "mean": ("means?|averages?|avg|mittelwert|moyenne", np.nanmean),
    "median": ("median|50%", np.nanmedian),
    "standard deviation": (r"s\.?d|std|st\w*\.? ?dev\w*", partial(np.nanstd, ddof=1)),
    "minimum": ("min|minimum", np.nanmin),
    "maximum": ("max|maximum", np.nanmax),
    "count": ("count|n", lambda values, axis: (~np.isnan(values)).sum(axis=axis)),
}
_WORDS = {name: re.compile(rf"(?<!\w)(?:{w})(?!\w)", re.I) for name, (w, _) in _LABELLED.items()}


def check_no_summary_rows(table: SourceTable, columns: Ints, used: Ints) -> None:
    """Refuse summaries among the rows ``used``, judging by some of the numeric ``columns``."""
    if len(used) <= _LEAST_SAMPLES or not len(columns):
        return
    if len(columns) > _COLUMNS_TRIED:
        columns = columns[np.linspace(0, len(columns) - 1, _COLUMNS_TRIED).astype(int)]
    read: dict[int, Floats] = {}

    def each_column(order: slice) -> Iterator[Floats]:
        for at in columns.tolist():
            if at not in read:
                read[at] = np.ascontiguousarray(table.numbers(np.array([at]))[:, 0])
            yield read[at][order]

    n_rows, is_used = len(table.frame), np.zeros(len(table.frame), dtype=bool)
    is_used[used] = True
    # The top of the table is judged as the bottom of the table upside down.
    for order in (slice(used[-1] + 1), slice(None, used[0] - 1 if used[0] else None, -1)):
        rows = range(n_rows)[order]
        end = np.array(rows[max(len(rows) - _DEPTH, _LEAST_SAMPLES) :])
        with np.errstate(all="ignore"):
            found = _by_values(each_column(order), is_used[end])
            found = found or _by_label(each_column(order), _labels(table, end), is_used[end])
        if found:
            cut, row, statistic = found
            side, count = ("last", n_rows - end[cut]) if rows.step > 0 else ("first", end[cut] + 1)
            kept = f":-{count}" if rows.step > 0 else f"{count}:"
            raise DataError(
                f"Row {row_label(table.frame.index, end[row])} holds the {statistic} of the other "
                f"rows, so the {side} {f'{count} rows seem' if count > 1 else 'row seems'} to hold "
                f"totals or other summaries, not samples. Keep the samples, with "
                f"data.iloc[{kept}]. If all the rows are samples, pass screen=False."
            )


def _by_values(columns: Iterator[Floats], is_used: Floats) -> tuple[int, int, str] | None:
    """Give the first summary row among the last rows, one that is evident, and what that holds."""
    depth = len(is_used)
    # By the first row that is not a sample, the row judged, and the statistic; NaN is a mismatch.
    chance = np.where(np.tri(depth, dtype=bool).T & is_used, 1.0, np.nan)[:, :, None]
    earlier: list[Floats] = []
    for values in columns:
        statistics, spreads = _statistics(values, depth)
        end, sample = values[-depth:], values[:: len(values) // _ROWS_TRIED + 1]
        middle = values[max(len(values) // 2 - 5, 0) :][:10]
        unit = np.fmin(
            _last_digit(end), np.fmin.reduce(_last_digit(middle[middle != 0]), initial=1)
        )
        agrees = np.abs(end[:, None] - statistics[:, None]) <= 0.501 * unit[:, None]
        chance = np.where(agrees, chance, np.nan)
        if np.isnan(chance).all():
            return None
        # A value that many rows share tells little, and the centre point of a design nothing.
        away = np.abs(end[:, None] - sample) / unit[:, None]
        common = np.fmax(*(((away < k / 2).sum(axis=1) - 1) / k for k in _NEIGHBOURHOODS))
        centre = (np.fmin.reduce(sample) + np.fmax.reduce(sample)) / 2
        least = np.where(np.abs(end - centre) <= 1e-9 * spreads[-1, 1], 1, common / len(sample))
        if earlier:
            least = np.fmax(least, unit / _scatter(sample, earlier, end))
        earlier.append(sample)
        chance *= np.fmin(np.fmax(unit[:, None] / spreads[:, None], least[:, None]), 1)
    chance[-1, -1, 0] *= _ONE_PLACE
    best = np.fmin.reduce(chance, axis=2)
    # Each row of the block that is not explained counts against it.
    overall = np.where(np.tri(depth, dtype=bool).T, np.nan_to_num(best, nan=3.0), 1).prod(axis=1)
    overall[np.isnan(chance[:, :, :2]).all(axis=(1, 2))] = 1  # a spread never stands alone
    if overall[cut := int(overall.argmin())] >= _BY_CHANCE:
        return None
    row = int(np.nanargmin(best[cut]))
    return cut, row, _FROM_MOMENTS[int(np.nanargmin(chance[cut, row]))]


def _statistics(values: Floats, depth: int) -> tuple[Floats, Floats]:
    """Give the statistics of the rows above each of the last, and by how much a sample misses."""
    above, end = values[:-depth], values[-depth:-1]
    above = above[~np.isnan(above)]
    shift = above[0] if len(above) else 0.0
    above, end = above - shift, end - shift
    n = np.cumsum(np.append(len(above), ~np.isnan(end)))
    total = np.nancumsum(np.append(above.sum(), end))
    squares = np.nancumsum(np.append(np.square(above).sum(), end**2)) - total**2 / n
    mean, sd = shift + total / n, np.sqrt(squares / (n - 1))
    statistics = np.array([n * mean, mean, sd, np.sqrt(squares / n), sd / np.sqrt(n)]).T
    distances = np.abs(statistics - mean[:, None])
    distances[:, 0] *= n  # one sample seldom outweighs all the others
    return statistics, 2.5 * sd[:, None] + distances


def _scatter(sample: Floats, earlier: list[Floats], end: Floats) -> Floats:
    """Give how far a sample of each size in ``end`` strays from what other columns predict of it.

    Collinear columns agree with a statistic together, so they must not count as separate evidence.
    """
    known = np.column_stack([np.ones(len(sample)), *earlier, sample])
    known = known[finite_rows(known)]
    if len(known) <= known.shape[1]:
        return np.zeros(len(end))
    residuals = known[:, -1] - known[:, :-1] @ np.linalg.lstsq(known[:, :-1], known[:, -1])[0]
    size = np.clip(np.abs(end) / np.median(np.abs(known[:, -1])), 0.5, len(known))
    scatter: Floats = 3 * np.median(np.abs(residuals)) * size
    return scatter


def _last_digit(values: Floats) -> Floats:
    """Give the place of each value's last digit, as 0.01 for 2.35; at most 1."""
    first = 10.0 ** np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    places = first[:, None] / 10.0 ** np.arange(_DIGITS)
    steps = values[:, None] / places
    is_last = np.abs(steps - np.round(steps)) <= 1e-9 * np.abs(steps)
    is_last[:, -1] = True
    found: Floats = places[np.arange(len(values)), is_last.argmax(axis=1)]
    return np.fmin(found, np.fmax(places[:, -1], 1))


def _labels(table: SourceTable, rows: Ints) -> list[str]:
    """Give the text in some rows' first text columns and in their index."""
    frame, text = table.frame, [at for at, kind in table.kinds.items() if kind in "OU"]
    columns = [frame[at].array[rows].tolist() for at in text[:_LABEL_COLUMNS]]
    if frame.index.dtype.kind in "OU":
        columns.append(frame.index[rows].tolist())
    return [" ".join(map(str, cells)) for cells in zip(*columns, strict=True)]


def _by_label(
    columns: Iterator[Floats], labels: list[str], is_used: Floats
) -> tuple[int, int, str] | None:
    """Find a row that holds, in most columns and as rounded, the statistic that its label names."""
    named = [
        (row, name)
        for name, words in _WORDS.items()
        if words.search(" ".join(labels))
        for row, label in enumerate(labels)
        if words.search(label)
    ]
    # The summaries run to the end, with a few blank or unknown rows among them at most.
    claims = [(row, name) for row, name in named if is_used[row]]
    if not claims or len(claims) > 2 * len({name for _, name in claims}):
        return None
    values = np.column_stack(list(columns))
    start = len(values) - len(is_used)
    for row, name in sorted(claims):
        cells = values[start + row]
        tolerance = 0.501 * _last_digit(cells)
        for cut in range(row, max(min(named)[0] - 3, -1), -1):
            samples = values[: start + cut]
            with warnings.catch_warnings(action="ignore"):  # a column may be empty there
                agrees = np.abs(_LABELLED[name][1](samples, axis=0) - cells) <= tolerance
            is_rare = (samples == cells).sum(axis=0) <= max(len(samples) / 4, 1)
            if agrees.mean() >= 0.5 and (agrees & is_rare).any():
                return min(cut, min(named)[0]), row, name
    return None

"""Critical values and p-values of Johansen's tests, from their simulated limiting distributions.

scripts/simulate_johansen.py makes the quantiles. The cube root of a statistic is nearly normal, so
the normal score is interpolated on that scale, and extended in a straight line beyond the table.
"""

import csv
import functools
from importlib import resources

import numpy as np
import scipy

from shrinkstats.arrays import Floats

MOST_TRENDS = 12
# The tails are extended with their slope over this many quantiles, to steady it.
_TAIL = 4


def pvalues(statistics: Floats, deterministic: str, test: str) -> Floats:
    """Give p-values for the statistics of ranks 0, 1, ...; NaN beyond `MOST_TRENDS` trends."""
    scores, curves = _curves(deterministic, test, len(statistics))
    found = [_line(x, curve, scores) for x, curve in zip(np.cbrt(statistics), curves, strict=True)]
    return np.asarray(scipy.special.ndtr(-np.array(found)))


def critical_values(alpha: float, q: int, deterministic: str, test: str) -> Floats:
    """Give the critical values for ranks 0 to q − 1; NaN beyond `MOST_TRENDS` trends."""
    scores, curves = _curves(deterministic, test, q)
    return np.array([_line(-scipy.special.ndtri(alpha), scores, curve) ** 3 for curve in curves])


def _curves(deterministic: str, test: str, q: int) -> tuple[Floats, list[Floats]]:
    """Give the normal scores, and the cube roots of each rank's quantiles."""
    scores, table = _table()
    unknown = np.full_like(scores, np.nan)
    return scores, [table.get((deterministic, test, q - rank), unknown) for rank in range(q)]


def _line(x: float, xs: Floats, ys: Floats) -> float:
    if xs[0] <= x <= xs[-1]:
        return float(np.interp(x, xs, ys))
    end, inner = (0, _TAIL) if x < xs[0] else (-1, -1 - _TAIL)
    return float(ys[end] + (x - xs[end]) * (ys[end] - ys[inner]) / (xs[end] - xs[inner]))


@functools.cache
def _table() -> tuple[Floats, dict[tuple[str, str, int], Floats]]:
    source = resources.files("shrinkstats") / "datasets" / "johansen_quantiles.csv"
    header, *rows = csv.reader(source.read_text(encoding="ascii").splitlines())
    table = {
        (case, test, int(trends)): np.cbrt(np.array(quantiles, dtype=float))
        for case, test, trends, *quantiles in rows
    }
    return -scipy.special.ndtri(np.array(header[3:], dtype=float)), table

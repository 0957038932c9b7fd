"""Sets of rows that stand apart from all others, judged by their predictors alone."""

from collections.abc import Iterator

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.validation.neighbours import (
    NO_LINKS,
    connected,
    dimension,
    nearest,
    spread_out,
    widest_gaps,
)

LARGEST_SET = 64
# How much nearer than the next row a set's members must be: when nearly all rows are in such
# sets, when most are, and when only a few are.
_GAP_IF_ALL, _GAP_IF_MOST, _GAP_IF_FEW = 0.8, 0.5, 0.4
_NEARLY_ALL, _MOST = 0.95, 2 / 3
# The share of tables in which a few strangers may pass for a set.
_CHANCE = 0.001
_FEWEST_SETS, _FEWEST_COLUMNS = 5, 5
_FIRST_LOOK = 24
# A spectrum has at least this many channels, and is averaged down to that many.
_SPECTRUM, _BINS = 10, 24


def tight_links(raw: Floats, points: Floats) -> Ints:
    """Link the rows of tight sets, in whichever view shows most; ``points`` are standardized."""
    n = len(points)
    if n < 2 * _FEWEST_SETS or points.shape[1] < _FEWEST_COLUMNS:
        return NO_LINKS

    def rows_and_sets(links: Ints) -> int:
        sizes = np.bincount(connected(n, links))
        return int((sizes[sizes > 1] + 1).sum())

    return max(filter(len, map(_links, _views(raw, points))), key=rows_and_sets, default=NO_LINKS)


def _views(raw: Floats, points: Floats) -> Iterator[Floats]:
    """Show the rows as they are and, as scans of a spectrum, free of scatter and then of drift."""
    yield points
    some = points[:_FIRST_LOOK] - points[:_FIRST_LOOK].mean(axis=0)
    if points.shape[1] < _SPECTRUM or np.sum(some[:, 1:] * some[:, :-1]) < 0.5 * np.sum(some**2):
        return
    # Averaging neighbouring channels takes out most of the noise.
    starts = np.unique(np.arange(_BINS) * raw.shape[1] // _BINS)
    binned = np.add.reduceat(raw, starts, axis=1) / np.diff(starts, append=raw.shape[1])
    centres = (starts + np.append(starts[1:], raw.shape[1])) / raw.shape[1] - 1
    trends = np.linalg.qr(np.vander(centres, 3, increasing=True))[0]
    for basis in (trends[:, :1], trends):
        rest = binned - binned @ basis @ basis.T
        rest = ratio(rest, np.linalg.norm(rest, axis=1, keepdims=True))
        yield rest - rest.mean(axis=0)


def _links(points: Floats) -> Ints:
    """Link the rows of sets that stand apart from all other rows, whatever their responses."""
    n = len(points)
    most = min(LARGEST_SET, n // _FEWEST_SETS + 1)
    gaps = widest_gaps(nearest(points, spread_out(np.arange(n), _FIRST_LOOK), most)[0])[0]
    if np.mean(gaps < _GAP_IF_ALL) < _MOST and gaps.min() > _GAP_IF_FEW:
        return NO_LINKS

    distances, neighbours = nearest(points, np.arange(n), most)
    gaps, inside, sets = _isolated_sets(distances, neighbours)
    radii, found = (distances * inside).max(axis=1), gaps < _GAP_IF_ALL
    prevalent = found.mean() >= _NEARLY_ALL or np.mean(gaps < _GAP_IF_MOST) >= _MOST
    if not prevalent or len(np.unique(sets[found])) < _FEWEST_SETS:
        # Each further member of a set makes it less likely to be chance.
        chance = n * gaps ** (dimension(distances) * inside.sum(axis=1))
        small = radii < _GAP_IF_FEW * np.quantile(distances[:, _FEWEST_SETS // 2], 0.75)
        found = (gaps < _GAP_IF_FEW) & small & (chance < _CHANCE)
    links = found[:, None] & inside
    if len(np.unique(sets[found])) >= _FEWEST_SETS:
        # Samples that happen to be alike blur each other's gaps, but not the size of a set.
        close = distances <= np.quantile(radii[found], 0.9)
        links |= close & ~found[:, None] & ~found[neighbours]
    rows, places = np.nonzero(links)
    return np.column_stack([rows, neighbours[rows, places]])


def _isolated_sets(distances: Floats, neighbours: Ints) -> tuple[Floats, Bools, Ints]:
    """Find the sets in which each row has just the others inside its widest gap.

    Returns the gap around each row's set (1 if it has none), its neighbours there, and the set.
    """
    gaps, inside = widest_gaps(distances)
    # Two like samples may stand apart together; the usual size of a set then tells them apart.
    usual = np.bincount(inside.sum(axis=1)).argmax()
    at_usual = ratio(distances[:, usual - 1], distances[:, usual], otherwise=1.0)
    if np.mean(clear := at_usual < _GAP_IF_MOST) >= _MOST:
        gaps[clear], inside[clear] = at_usual[clear], np.arange(inside.shape[1]) < usual
    # Rows that see the same set have the same sum of random tokens.
    tokens = np.random.default_rng(0).integers(2**50, size=len(gaps))
    sums = tokens + (tokens[neighbours] * inside).sum(axis=1)
    _, sets, counts = np.unique(sums, return_inverse=True, return_counts=True)
    worst = np.zeros(len(counts))
    np.maximum.at(worst, sets, gaps)
    return np.where(counts[sets] == 1 + inside.sum(axis=1), worst[sets], 1.0), inside, sets

"""Find evident replicates: repeated measurements of one sample.

A replicate in the training set gives away its held-out twin, which flatters cross-validation.
The evidence is that rows share their response and are each other's neighbours, that their
predictors alone form tight sets, or that every response occurs equally often. It counts only where
a model has enough columns to memorise a sample; in a rounded survey, equal rows are strangers.
"""

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.validation.neighbours import (
    NO_LINKS,
    connected,
    dimension,
    nearest,
    spread_out,
    widest_gaps,
)
from shrinkstats.validation.tight_sets import LARGEST_SET, tight_links

MOST_ROWS = 10_000
# The most measurements of one sample that need no further evidence than their closeness.
_USUAL_SET = 12
# How much nearer than the next row a replicate must be: when few rows share its response, which
# is evidence in itself, and when many do, as in a class.
_GAP_IF_RARE, _GAP_IF_COMMON = 0.6, 1 / 3
_MOST = 2 / 3
# The share of tables in which strangers may pass for replicates.
_CHANCE = 0.01
_FEWEST_COLUMNS, _SETS_PER_COLUMN, _MANY_VALUES, _FEWEST_TIES = 3, 20, 30, 10
# Distances are measured on about this many cells, but on no fewer columns than that.
_CELLS, _ENOUGH_COLUMNS = 50_000, 40


def replicate_groups(
    x: Floats, y: Floats, continuous: Bools, classes: bool, n_measured: int
) -> Ints | None:
    """Label each row with its set of replicates, or return None if there are none.

    ``classes`` says that the response is a class, so that a set holding most of one is the class.
    ``n_measured`` counts the table's columns that x was made from.
    """
    n, columns = len(x), np.flatnonzero(continuous)
    if n > MOST_ROWS or min(len(columns), n_measured) < _FEWEST_COLUMNS:
        return None
    if len(columns) * _SETS_PER_COLUMN * _USUAL_SET < n:
        return None
    response = np.unique(y[:, 0] if y.shape[1] == 1 else y, axis=0, return_inverse=True)[1].ravel()
    raw = x[:, spread_out(columns, max(_CELLS // n, _ENOUGH_COLUMNS))]
    points = _standardized(raw)
    if not points.shape[1]:
        return None
    first = _first_identical(x, columns, points)
    distinct = np.flatnonzero(first == np.arange(n))
    identical = np.column_stack([np.arange(n), first])
    # Only some rows are probed, and the table's order must not decide which.
    distinct = distinct[np.argsort(raw[distinct].sum(axis=1), kind="stable")]
    raw_distinct, points = raw[distinct], points[distinct]
    tight, links = distinct[tight_links(raw_distinct, points)], identical
    if len(tight) and np.mean(same := response[tight[:, 0]] == response[tight[:, 1]]) >= _MOST:
        tight = tight[same]  # each sample has one response here, so the others are only alike
    for near in (tight, distinct[_near_links(points, response[distinct])]):
        if len(near):
            clusters = _clusters(connected(n, np.vstack([identical, near])), y, response, classes)
            links = np.vstack([links, near[~clusters[near[:, 0]]]])
    groups = connected(n, links)
    if (
        not classes
        and groups.max() + 1 > 1.1 * (response.max() + 1)
        and _ties_are_regular(response)
    ):
        same = np.unique(response, return_index=True)[1][response]
        groups = connected(n, np.vstack([links, np.column_stack([np.arange(n), same])]))
    sizes = np.bincount(groups)
    # A few huge groups are the cells of a designed experiment, not repeated measurements.
    plausible = 3 <= len(sizes) < n and sizes.max() <= max(n / 3, 2)
    return groups if plausible and _could_memorise(raw, len(columns), groups) else None


def _could_memorise(raw: Floats, n_columns: int, groups: Ints) -> bool:
    """Tell whether enough columns tell the sets apart; ``raw`` has some of all ``n_columns``."""
    one_each = np.sort(raw[np.unique(groups, return_index=True)[1]], axis=0)
    n_sets, n_values = len(one_each), 1 + np.count_nonzero(np.diff(one_each, axis=0), axis=0)
    telling = n_columns * np.mean(n_values > min(n_sets / 2, _MANY_VALUES))
    # Counts and genotypes take few values, but enough of them still single out a sample.
    is_wide = n_columns * np.mean(n_values > 1) >= max(n_sets / 2, _MANY_VALUES)
    return bool(is_wide or telling >= max(_FEWEST_COLUMNS, n_sets / _SETS_PER_COLUMN))


def _clusters(groups: Ints, y: Floats, response: Ints, classes: bool) -> Bools:
    """Mark the rows whose set is a class, or is large and has different responses."""
    sizes = np.bincount(groups)
    large = sizes[groups] > _USUAL_SET
    if not response.any():  # with one class or no response, only its size marks a cluster
        return large
    if classes:
        return sizes[groups] > np.bincount(response)[response] / 2
    within = y[:, 0] - (np.bincount(groups, y[:, 0]) / sizes)[groups]
    return large & bool(large @ within**2 > 0.1 * large.sum() * y[:, 0].var())


def _standardized(x: Floats) -> Floats:
    """Keep the columns that vary, scaled by their mean absolute deviation."""
    points = x[:, np.ptp(x, axis=0) > 0]
    points -= points.mean(axis=0)
    points /= np.abs(points).mean(axis=0)
    return points


def _first_identical(x: Floats, columns: Ints, points: Floats) -> Ints:
    """Give each row the first that equals it in ``columns``, of which ``points`` has some."""
    sums = (points * np.random.default_rng(0).random(points.shape[1])).sum(axis=1)
    _, codes, counts = np.unique(sums, return_inverse=True, return_counts=True)
    first, seen = np.arange(len(x)), dict[int, int]()
    for row in np.flatnonzero(counts[codes] > 1):
        first[row] = seen.setdefault(hash(x[row, columns].tobytes()), int(row))
    return first


def _ties_are_regular(response: Ints) -> bool:
    """Tell whether nearly every response occurs equally often, which chance does not do."""
    counts = np.bincount(response)
    usual = np.bincount(counts).argmax()
    regular = np.mean(counts % usual == 0) >= 0.9 and np.mean(counts == usual) >= _MOST
    enough = len(counts) >= _FEWEST_TIES and 1 < usual <= LARGEST_SET
    return bool(regular and enough)


def _near_links(points: Floats, response: Ints) -> Ints:
    """Link rows to the neighbours that share their response and stand apart from the rest."""
    n, sharing = len(points), np.bincount(response)[response]
    tied = np.flatnonzero(sharing > 1)
    if not len(tied) or n < 4:
        return NO_LINKS
    rare = sharing <= min(_USUAL_SET, max(n / 4, 2))
    limit = np.where(rare, _GAP_IF_RARE, _GAP_IF_COMMON)

    probes = spread_out(tied)
    gaps = _gaps_while_tied(points, response, probes)[0]
    prevalent = np.mean(gaps < limit[probes]) >= _MOST and len(tied) >= min(6, n)
    if not prevalent:
        k = dimension(nearest(points, spread_out(np.arange(n)), 2)[0])
        limit = np.minimum(limit, (_CHANCE / n) ** (1 / k))
        if not (gaps < limit[probes]).any():
            return NO_LINKS

    gaps, inside, run, neighbours = _gaps_while_tied(points, response, tied)
    links = inside & (gaps < limit[tied])[:, None]
    if prevalent:
        links |= run & rare[tied, None]
    rows, places = np.nonzero(links)
    return np.column_stack([tied[rows], neighbours[rows, places]])


def _gaps_while_tied(
    points: Floats, response: Ints, rows: Ints
) -> tuple[Floats, Bools, Bools, Ints]:
    """Find the widest gap among each row's nearest neighbours while they share its response.

    Returns the ratio of distances across it, the neighbours inside it, the whole run of
    neighbours with that response, and the neighbours themselves.
    """
    distances, neighbours = nearest(points, rows, _USUAL_SET)
    run = np.logical_and.accumulate(response[neighbours[:, :-1]] == response[rows, None], axis=1)
    gaps, inside = widest_gaps(distances, run)
    return gaps, run & inside[:, :-1], run, neighbours

"""Find evident replicates: rows with the same response and (nearly) the same predictors.

A replicate in the training set gives away its held-out twin, which flatters cross-validation.
"""

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio, slices

MOST_ROWS = 10_000
# The most measurements of one sample that count as near replicates.
_LARGEST_SET = 12
# How much nearer than the next row a replicate must be: when few rows share its response, which
# is evidence in itself, and when many do, as in a class.
_GAP_IF_RARE = 0.6
_GAP_IF_COMMON = 1 / 3
_PREVALENT = 2 / 3
_PROBES = 100


def replicate_groups(x: Floats, y: Floats, continuous: Bools, classes: bool) -> Ints | None:
    """Label each row with its set of replicates, or return None if there are none.

    ``classes`` says that the response is a class, so that a set holding most of one is the class.
    """
    n = len(x)
    if n > MOST_ROWS:
        return None
    response = np.unique(y[:, 0] if y.shape[1] == 1 else y, axis=0, return_inverse=True)[1].ravel()
    tied = np.flatnonzero(np.bincount(response)[response] > 1)
    if not len(tied):
        return None
    points = _standardized(x, continuous)
    if not points.shape[1]:
        return None
    first = _first_identical(points, response)
    distinct = np.flatnonzero(first == np.arange(n))
    near = distinct[_near_links(points[distinct], response[distinct])]
    identical = np.column_stack([np.arange(n), first])
    groups = _connected(n, np.vstack([identical, near]))
    if classes:
        is_class = np.bincount(groups)[groups] > np.bincount(response)[response] / 2
        groups = _connected(n, np.vstack([identical, near[~is_class[near[:, 0]]]]))
    sizes = np.bincount(groups)
    # A few huge groups are the cells of a designed experiment, not repeated measurements.
    plausible = len(sizes) >= max(3, n / 50) and sizes.max() <= max(n / 3, 2)
    return groups if len(sizes) < n and plausible else None


def _standardized(x: Floats, continuous: Bools) -> Floats:
    """Keep the columns with more than two values, scaled by their mean absolute deviation."""
    low, high = x.min(axis=0), x.max(axis=0)
    points = x[:, continuous & ((x > low) & (x < high)).any(axis=0)]
    points -= points.mean(axis=0)
    points /= np.abs(points).mean(axis=0)
    return points


def _first_identical(points: Floats, response: Ints) -> Ints:
    seen: dict[tuple[int, int], int] = {}
    keys = zip(response.tolist(), (hash(row.tobytes()) for row in points), strict=True)
    return np.array([seen.setdefault(key, row) for row, key in enumerate(keys)])


def _near_links(points: Floats, response: Ints) -> Ints:
    """Link rows to the neighbours that share their response and stand apart from the rest."""
    sharing = np.bincount(response)[response]
    tied = np.flatnonzero(sharing > 1)
    none = np.zeros((0, 2), dtype=int)
    if not len(tied) or len(points) < 4:
        return none
    rare = sharing <= min(_LARGEST_SET, max(len(points) / 4, 2))
    limit = np.where(rare, _GAP_IF_RARE, _GAP_IF_COMMON)

    probes = _spread_out(tied)
    gaps = _gaps(points, response, probes)[0]
    prevalent = np.mean(gaps < limit[probes]) >= _PREVALENT and len(tied) >= min(6, len(points))
    if not prevalent:
        limit = np.minimum(limit, _beyond_chance(points))
        if not (gaps < limit[probes]).any():
            return none

    gaps, within, run, neighbours = _gaps(points, response, tied)
    links = within & (gaps < limit[tied])[:, None]
    if prevalent:
        links |= run & rare[tied, None]
    rows, places = np.nonzero(links)
    return np.column_stack([tied[rows], neighbours[rows, places]])


def _beyond_chance(points: Floats) -> float:
    """Give a gap so wide that one data set in a hundred would show it by chance.

    In k dimensions, the ratio of a row's two least distances falls below r with probability r^k.
    The upper quartile of those ratios gives k, whatever the replicates do to the lower ones.
    """
    distances = _neighbours(points, _spread_out(np.arange(len(points))))[0]
    quartile = np.quantile(ratio(distances[:, 0], distances[:, 1], otherwise=1.0), 0.75)
    return float(quartile ** (np.log(0.01 / len(points)) / np.log(0.75)))


def _spread_out(rows: Ints) -> Ints:
    return np.unique(rows[np.linspace(0, len(rows) - 1, _PROBES).astype(int)])


def _gaps(points: Floats, response: Ints, rows: Ints) -> tuple[Floats, Bools, Bools, Ints]:
    """Find the widest gap among each row's nearest neighbours while they share its response.

    Returns the ratio of distances across it, the neighbours inside it, the whole run of
    neighbours with that response, and the neighbours themselves.
    """
    distances, neighbours = _neighbours(points, rows)
    run = np.logical_and.accumulate(response[neighbours[:, :-1]] == response[rows, None], axis=1)
    steps = np.where(run, ratio(distances[:, :-1], distances[:, 1:], otherwise=1.0), 1.0)
    within = run & (np.arange(run.shape[1]) <= steps.argmin(axis=1)[:, None])
    return steps.min(axis=1), within, run, neighbours


def _neighbours(points: Floats, rows: Ints) -> tuple[Floats, Ints]:
    """Give the distances to each row's nearest others, in order, and which those are."""
    count = min(_LARGEST_SET, len(points) - 1)
    squares = np.einsum("ij,ij->i", points, points)
    distances, neighbours = np.zeros((len(rows), count)), np.zeros((len(rows), count), dtype=int)
    for part in slices(len(rows), 200):
        these = rows[part]
        squared = squares[these, None] + squares - 2 * points[these] @ points.T
        squared[np.arange(len(these)), these] = np.inf
        nearest = np.argpartition(squared, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(squared, nearest, 1), axis=1)
        neighbours[part] = np.take_along_axis(nearest, order, 1)
        distances[part] = np.sqrt(np.take_along_axis(squared, neighbours[part], 1).clip(min=0))
    return distances, neighbours


def _connected(n: int, links: Ints) -> Ints:
    """Number the connected sets of rows by their first appearance."""
    least = np.arange(n)
    while (least[links[:, 0]] != least[links[:, 1]]).any():
        lower = least[links].min(axis=1)
        for ends in links.T:
            np.minimum.at(least, ends, lower)
    groups: Ints = np.unique(least, return_inverse=True)[1]
    return groups

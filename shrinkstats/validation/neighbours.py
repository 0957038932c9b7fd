"""Rows' nearest neighbours, and the sets that links between them make."""

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio, slices

NO_LINKS: Ints = np.zeros((0, 2), dtype=int)
_PROBES = 100


def nearest(points: Floats, rows: Ints, most: int) -> tuple[Floats, Ints]:
    """Give the distances to each row's nearest others, in order, and which those are."""
    count = min(most, len(points) - 1)
    squares = np.einsum("ij,ij->i", points, points)
    distances, neighbours = np.zeros((len(rows), count)), np.zeros((len(rows), count), dtype=int)
    for part in slices(len(rows), 200):
        these = rows[part]
        squared = -2 * points[these] @ points.T
        squared += squares
        squared += squares[these, None]
        squared[np.arange(len(these)), these] = np.inf
        near = np.argpartition(squared, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(squared, near, 1), axis=1)
        neighbours[part] = np.take_along_axis(near, order, 1)
        distances[part] = np.sqrt(np.take_along_axis(squared, neighbours[part], 1).clip(min=0))
    return distances, neighbours


def dimension(distances: Floats) -> float:
    """Estimate the dimension k of the points from the distances to their nearest neighbours.

    The ratio of a row's two least distances falls below r with probability r^k. The upper
    quartile of those ratios gives k, whatever the replicates do to the lower ones.
    """
    quartile = np.quantile(ratio(distances[:, 0], distances[:, 1], otherwise=1.0), 0.75)
    return float(np.log(0.75) / np.log(np.clip(quartile, 0.1, 0.999)))


def spread_out(items: Ints, most: int = _PROBES) -> Ints:
    """Pick some of the items, evenly spaced."""
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, most).astype(int)]


def connected(n: int, links: Ints) -> Ints:
    """Number the connected sets of rows by their first appearance."""
    least = np.arange(n)
    while (least[links[:, 0]] != least[links[:, 1]]).any():
        lower = least[links].min(axis=1)
        for ends in links.T:
            np.minimum.at(least, ends, lower)
    groups: Ints = np.unique(least, return_inverse=True)[1]
    return groups


def widest_gaps(distances: Floats, allowed: Bools | bool = True) -> tuple[Floats, Bools]:
    """Give the least ratio of each row's successive distances, and the neighbours inside it."""
    steps = np.where(allowed, ratio(distances[:, :-1], distances[:, 1:], otherwise=1.0), 1.0)
    return steps.min(axis=1), np.arange(distances.shape[1]) <= steps.argmin(axis=1)[:, None]

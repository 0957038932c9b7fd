"""Choose a test set: by Kennard and Stone (1969), by duplex (Snee 1977), or at random.

No matrix of distances is made. Each set keeps every point's distance from its nearest member.
"""

from typing import Literal, TypeAlias

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, slices

Sampling: TypeAlias = Literal["kennard_stone", "duplex", "random"]

_AT_ONCE = 32


def set_aside(
    points: Floats, sizes: Ints, wanted: int, method: Sampling, random: np.random.Generator
) -> Bools:
    """Mark the points to test on. Each stands for ``sizes`` rows, and about ``wanted`` are due."""
    if not wanted or len(points) < 2:
        return np.zeros(len(points), dtype=bool)
    free = np.ones(len(points), dtype=bool)
    if method == "random":
        order = random.permutation(len(points))
        count = 1 + np.abs(np.cumsum(sizes[order])[:-1] - wanted).argmin()
        return np.isin(np.arange(len(points)), order[:count])
    points = points - points.mean(axis=0)
    if points.shape[1] > len(points):
        points = np.asarray(np.linalg.qr(points.T, mode="r")).T
    train = _Growing(points, sizes, sizes.sum() - wanted, free)
    if method == "kennard_stone":
        while train.grow():
            pass
        return free
    test = _Growing(points, sizes, wanted, free)
    for turn in (train, train, test, test):
        turn.grow()
    while train.grow():
        if not test.grow():
            return test.members
    return ~train.members


class _Growing:
    """A set that takes the two farthest free points, then always the one farthest from itself."""

    def __init__(self, points: Floats, sizes: Ints, room: int, free: Bools) -> None:
        self._points, self._sizes, self._room, self._free = points, sizes, room, free
        self._squares = np.einsum("ij,ij->i", points, points)
        self._nearest = np.full(len(points), np.inf)
        self.members = np.zeros(len(points), dtype=bool)
        self._is_empty = True

    def grow(self) -> bool:
        """Take one more point, unless the set is as near to its size as it can get."""
        if self._is_empty:
            at = _end_of_diameter(self._points, self._squares, self._free)
        else:
            at = int(np.where(self._free, self._nearest, -np.inf).argmax())
        # The last free point is left for the other set.
        if np.count_nonzero(self._free) < 2 or (
            not self._is_empty and self._sizes[at] > 2 * self._room
        ):
            return False
        self._free[at], self.members[at], self._is_empty = False, True, False
        self._room -= self._sizes[at]
        squared = self._squares + self._squares[at] - 2 * (self._points @ self._points[at])
        np.minimum(self._nearest, squared, out=self._nearest)
        return True


def _end_of_diameter(points: Floats, squares: Floats, free: Bools) -> int:
    """Find one of the two free points that lie farthest apart."""
    order = np.flatnonzero(free)[np.argsort(-squares[free], kind="stable")]
    longest, end = -1.0, int(order[0])
    for part in slices(len(order), _AT_ONCE):
        some = order[part]
        # The points that remain are too near the centre to be farther apart.
        if 4 * squares[some[0]] <= longest:
            break
        reach = (squares - 2 * points[some] @ points.T)[:, free].max(axis=1) + squares[some]
        if reach.max() > longest:
            longest, end = reach.max(), int(some[reach.argmax()])
    return end

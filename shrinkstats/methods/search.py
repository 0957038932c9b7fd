"""One-dimensional searches that evaluate many points at a time."""

from collections.abc import Callable

import numpy as np

from shrinkstats.arrays import Floats

_ZOOM_POINTS = 33
_ZOOMS = 7
_BISECTIONS = 64


def refine_minimum(function: Callable[[Floats], Floats], low: float, high: float) -> float:
    """Locate a minimum between two points by scanning ever smaller intervals."""
    best = low
    for _ in range(_ZOOMS):
        points = np.linspace(low, high, _ZOOM_POINTS)
        index = int(np.argmin(function(points)))
        best = float(points[index])
        low, high = points[max(index - 1, 0)], points[min(index + 1, _ZOOM_POINTS - 1)]
    return best


def local_minima(values: Floats) -> list[int]:
    """List the interior points of a scan that lie below one neighbour and not above the other."""
    middle = values[1:-1]
    return [
        int(index) + 1 for index in np.flatnonzero((middle < values[:-2]) & (middle <= values[2:]))
    ]


def bisect_decreasing(
    function: Callable[[Floats], Floats], target: Floats, low: Floats, high: Floats
) -> Floats:
    """Solve ``function(t) = target`` elementwise for a decreasing function."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        above = function(middle) > target
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return (low + high) / 2

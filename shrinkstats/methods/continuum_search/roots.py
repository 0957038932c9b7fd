"""Roots of many scalar functions at once, by Chandrupatla's (1997) bracketing method.

The searches solve thousands of small batches, where the overhead of SciPy's elementwise solver
would outweigh the functions themselves.
"""

from collections.abc import Callable

import numpy as np

from shrinkstats.arrays import Floats, Ints

_TOLERANCE = 2e-13
_MOST_STEPS = 200


def bracket_roots(
    function: Callable[[Floats, Ints], Floats], low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """Narrow each bracket onto a change of sign, and return its ends with the better one first.

    ``function(x, which)`` evaluates the functions numbered ``which``. A bracket whose ends have
    the same sign is left as it is.
    """
    every = np.arange(len(low))
    a, b = low.copy(), high.copy()
    fa, fb = function(a, every), function(b, every)
    live = every[fa * fb < 0]
    share = np.full(len(live), 0.5)
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        x = a[live] + share * (b[live] - a[live])
        fx = function(x, live)
        same = (fx < 0) == (fa[live] < 0)
        c, fc = np.where(same, a[live], b[live]), np.where(same, fa[live], fb[live])
        crossed = live[~same]
        b[crossed], fb[crossed] = a[crossed], fa[crossed]
        a[live], fa[live] = x, fx
        width = np.abs(b[live] - x)
        going = (width > 2 * _TOLERANCE) & (np.abs(fx) > _TOLERANCE / 10)
        least = _TOLERANCE / width[going]
        share = np.clip(_next_share(x, b[live], c, fx, fb[live], fc)[going], least, 1 - least)
        live = live[going]
    first = np.abs(fa) <= np.abs(fb)
    return np.where(first, a, b), np.where(first, b, a)


def _next_share(a: Floats, b: Floats, c: Floats, fa: Floats, fb: Floats, fc: Floats) -> Floats:
    """Interpolate an inverse parabola where it is monotone over the bracket, and else bisect."""
    with np.errstate(divide="ignore", invalid="ignore"):
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        share = fa / (fb - fa) * fc / (fb - fc)
        share += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        return np.where((phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi), share, 0.5)

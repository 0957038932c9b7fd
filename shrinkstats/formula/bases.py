"""Polynomials and splines of one column, whose bases are learned from the rows.

A fold may have too few distinct values for the basis that all the rows gave. It then learns the
largest basis that it can, and the remaining columns are zero, like those of a level that it lacks.
"""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.formula.limits import MAX_BASIS_COLUMNS, check_memory
from shrinkstats.formula.values import Block, Site, single, whole


def poly(x: Block, degree: int = 1, raw: bool = False, *, _site: Site) -> Block:
    """Orthogonal polynomials, as in R, or with ``raw`` the powers themselves."""
    degree = whole(degree, "the degree", 1, MAX_BASIS_COLUMNS)
    if raw:
        return _numbered(single(x)[:, None] ** np.arange(1, degree + 1))
    if not _site.state and degree >= (distinct := len(np.unique(_site.training(single(x))))):
        if not _site.of_all_rows or distinct == 1:
            raise ValueError(f"the degree must be less than the {distinct} distinct values to fit")
        _site.state["degree"] = distinct - 1
    return _basis("poly", x, _site, degree=_site.state.get("degree", degree))


def _spline(name: str, **defaults: Any) -> Callable[..., Block]:
    def apply(x: Block, df: int | None = None, *, _site: Site, **options: Any) -> Block:
        if "Boundary.knots" in options:
            options["lower_bound"], options["upper_bound"] = options.pop("Boundary.knots")
        if "intercept" in options:
            options["include_intercept"] = options.pop("intercept")
        if options.get("knots") is not None:
            knots = np.sort(np.atleast_1d(options["knots"]))
            if _site.of_all_rows and not _site.state:
                knots = _inside(knots, _site.training(single(x)), options)
            options["knots"] = knots.tolist()
        return _basis(name, x, _site, df=df, **defaults | options)

    return apply


b_spline = _spline("basis_spline", extrapolation="extend")
cubic_spline = _spline("natural_cubic_spline", constraints="center")
cyclic_spline = _spline("cyclic_cubic_spline", constraints="center")


def natural_spline(
    x: Block, df: int = 1, knots: Any = None, *, _site: Site, **options: Any
) -> Block:
    """The space of R's ``ns``, whose knots are at quantiles of all the values, ties included."""
    if knots is None and not _site.state:
        df = _site.of_all_rows.get("width") or whole(df, "df", 1, MAX_BASIS_COLUMNS)
        knots = np.quantile(_site.training(single(x)), np.linspace(0, 1, df + 1)[1:-1])
    return cubic_spline(x, knots=knots, _site=_site, **options)


def smooth(x: Block, k: int = 10, *, _site: Site) -> Block:
    """A cubic regression spline (Wood 2017, section 5.3.1) as a line and k - 2 wiggles.

    The integrated squared second derivative of a sum of wiggles is the sum of their squared
    coefficients, and on the training rows they are orthogonal to the constant and the line.
    """
    values, k, state = single(x), whole(k, "k", 3, MAX_BASIS_COLUMNS), _site.state
    check_memory(len(values), k, _site.label)
    if not state:
        rows = _site.training(values)
        distinct = np.unique(rows)
        if len(distinct) < (2 if _site.of_all_rows else k):
            remedy = f"give k={len(distinct)}" if len(distinct) > 2 else "use it without s()"
            raise ValueError(f"k is {k}, but there are {len(distinct)} distinct values; {remedy}")
        state["knots"] = knots = np.quantile(distinct, np.linspace(0, 1, min(k, len(distinct))))
        heights = _unit_wiggles(knots)
        wiggles, centred = _through(knots, heights, rows), rows - rows.mean()
        slopes = centred @ wiggles / (centred @ centred)
        state["heights"] = heights - wiggles.mean(axis=0) - np.outer(knots - rows.mean(), slopes)
    columns = np.column_stack([values, _through(state["knots"], state["heights"], values)])
    return Block(_padded(columns, k - 1), ["line", *(str(j) for j in range(1, k - 1))])


def _unit_wiggles(knots: Floats) -> Floats:
    """Give the heights at the knots of natural splines with orthonormal second derivatives."""
    steps = np.diff(knots)
    # Second derivatives are piecewise linear, so these are the integrals of products of tents.
    beside = np.diag(steps[1:-1] / 6, 1)[: len(steps) - 1, : len(steps) - 1]
    root = np.linalg.cholesky(np.diag((steps[:-1] + steps[1:]) / 3) + beside + beside.T)
    # Each column of the root is how much the slope between knots changes at each inner knot.
    zeros = np.zeros((1, len(root)))
    slopes = np.vstack([zeros, root.cumsum(axis=0)])
    return np.vstack([zeros, (slopes * steps[:, None]).cumsum(axis=0)])


def _through(knots: Floats, heights: Floats, x: Floats) -> Floats:
    """Evaluate the natural splines through some heights, as straight lines beyond the ends."""
    from scipy.interpolate import CubicSpline

    if not heights.size:
        return np.empty((len(x), 0))
    spline, inside = CubicSpline(knots, heights, bc_type="natural"), x.clip(knots[0], knots[-1])
    columns: Floats = spline(inside) + (x - inside)[:, None] * spline(inside, 1)
    return columns


def _inside(knots: Floats, rows: Floats, options: dict[str, Any]) -> Floats:
    low, high = options.get("lower_bound", rows.min()), options.get("upper_bound", rows.max())
    return np.extract((knots > low) & (knots < high), knots)


def _basis(name: str, x: Block, site: Site, **options: Any) -> Block:
    """Learn and apply one of formulaic's bases."""
    transform = getattr(importlib.import_module("formulaic.transforms"), name)
    values = single(x)
    for option in ("df", "degree"):
        if options.get(option) is not None:
            options[option] = whole(options[option], option, 1, MAX_BASIS_COLUMNS)
    if is_learning := site.state.keys() <= {"degree"}:
        transform(site.training(values), _state=site.state, **options)
    finite = np.isfinite(values)
    basis = transform(np.where(finite, values, 0), _state=site.state, **options).__wrapped__
    columns = np.column_stack(list(basis.values())) if isinstance(basis, dict) else basis
    if is_learning:
        site.state["width"] = site.of_all_rows.get("width", columns.shape[1])
    columns = _padded(columns, site.state.get("width", 0))
    return _numbered(np.where(finite[:, None], columns, np.nan))


def _padded(columns: Floats, width: int) -> Floats:
    lacking = whole(width, "the width", 0, 2 * MAX_BASIS_COLUMNS) - columns.shape[1]
    return np.pad(columns, ((0, 0), (0, lacking))) if lacking > 0 else columns


def _numbered(columns: Floats) -> Block:
    return Block(columns, [str(k + 1) for k in range(columns.shape[1])])

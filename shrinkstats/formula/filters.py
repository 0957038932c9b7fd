"""Pretreatments that move a window along each spectrum, one stretch at a time."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.formula.channels import axis_of, by_stretch, spectra
from shrinkstats.formula.tables import finite_rows
from shrinkstats.formula.values import Block, Site, whole
from shrinkstats.notes import note

# Steps of an axis may differ by this share, as rounded headers do, and still count as even.
_EVEN_STEPS = 0.1


def savgol(
    x: Block, window: int = 11, order: int = 2, deriv: int = 0, delta: float = 1, *, _site: Site
) -> Block:
    """Savitzky and Golay (1964): the value or derivative of a moving polynomial fit.

    Derivatives are in column order, with columns ``delta`` apart. The ends keep their columns.
    """
    from scipy.signal import savgol_filter

    window = whole(window, "the window", 3, spectra(x, 3).shape[1])
    if window % 2 == 0:
        raise ValueError(f"the window must be odd, such as {window - 1}")
    order = whole(order, "the order", 0, window - 1)
    deriv = whole(deriv, "deriv", 0, order)

    def filtered(rows: Floats) -> Floats:
        treated: Floats = savgol_filter(rows, window, order, deriv, float(delta))
        # Each end lies on one polynomial, but only to the rounding of the far larger raw values.
        half = window // 2 + 1
        terms = np.polynomial.legendre.legvander(np.linspace(-1, 1, half), order - deriv)
        basis = np.linalg.qr(terms).Q
        for end in (treated[:, :half], treated[:, -half:]):
            end[:] = end @ basis @ basis.T
        return treated

    _note_axis(x, _site, directed=deriv % 2 == 1 and delta > 0)
    return by_stretch(x, lambda part: _on_finite_rows(part, filtered), window)


def diff(x: Block, order: int = 1, *, _site: Site) -> Block:
    """Differences between neighbouring columns, each named after the later column."""
    values = spectra(x, 2)
    order = whole(order, "the order", 1, values.shape[1] - 1)

    def differences(part: Block) -> Block:
        names = None if part.names is None else part.names[order:]
        return replace(part, values=np.diff(part.values, order), names=names)

    _note_axis(x, _site, directed=order % 2 == 1)
    return by_stretch(x, differences, order + 1)


def gap_derivative(
    x: Block, order: int = 1, gap: int = 1, segment: int = 1, delta: float = 1, *, _site: Site
) -> Block:
    """Norris and Williams (1984): differences between the means of segments that are a gap apart.

    The result is the derivative at the window's middle column; the ends are dropped.
    """
    n_columns = spectra(x, 3).shape[1]
    order = whole(order, "the order", 1, 4)
    gap, segment = whole(gap, "gap", 0, n_columns), whole(segment, "segment", 1, n_columns)
    step = gap + segment
    window = order * step + segment
    if window > n_columns:
        raise ValueError(f"its window spans {window} columns, and there are only {n_columns}")
    if window % 2 == 0:
        raise ValueError("its window has no middle column; make gap and segment odd")

    def derivative(part: Block) -> Block:
        values = np.lib.stride_tricks.sliding_window_view(part.values, segment, 1).sum(axis=2)
        for _ in range(order):
            values = values[:, step:] - values[:, :-step]
        names = None if part.names is None else part.names[window // 2 : -(window // 2)]
        return replace(part, values=values / segment / math.pow(step * delta, order), names=names)

    _note_axis(x, _site, directed=order % 2 == 1 and delta > 0)
    return by_stretch(x, derivative, window)


def _on_finite_rows(x: Block, treat: Callable[[Floats], Floats]) -> Block:
    """Keep a row that is not finite from stopping or spoiling the others."""
    finite = finite_rows(x.values)[:, None]
    if finite.all():
        return replace(x, values=treat(x.values))
    return replace(x, values=np.where(finite, treat(np.where(finite, x.values, 0)), np.nan))


def _note_axis(x: Block, site: Site, directed: bool) -> None:
    # Only the first build, on all rows, reports notes.
    if not isinstance(site.train, slice) or (axis := axis_of(x)) is None:
        return
    steps = np.delete(np.diff(axis), [start - 1 for start in x.breaks])
    if not len(steps):
        return
    if np.ptp(steps) > _EVEN_STEPS * np.abs(steps).max():
        site.notes.append(note("uneven_axis", term=site.label, least=steps.min(), most=steps.max()))
    if directed and (steps < 0).all():
        site.notes.append(note("falling_axis", term=site.label))

"""Pretreatments of spectra, which work along each row, and substitution below detection limits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import EPS, Floats
from shrinkstats.formula.cells import quote, read_censored
from shrinkstats.formula.channels import axis_of, by_stretch
from shrinkstats.formula.tables import finite_rows, row_label
from shrinkstats.formula.values import Block, Site, numeric, whole
from shrinkstats.notes import note

# Steps of an axis may differ by this share, as rounded headers do, and still count as even.
_EVEN_STEPS = 0.1


def snv(x: Block) -> Block:
    """Standard normal variate (Barnes, Dhanoa and Lister 1989): (x - mean) / sd of each row."""
    values = _spectra(x, 2)
    centred, _, spread = _centre_rows(values)
    centred /= np.sqrt(spread / (values.shape[1] - 1))
    return replace(x, values=centred)


def msc(x: Block, reference: Any = None, *, _site: Site) -> Block:
    """Multiplicative scatter correction (Geladi, MacDougall and Martens 1985): (x - a) / b.

    Each row is regressed on the reference r, x = a + b r. By default r is the training mean.
    """
    values = _spectra(x, 2)
    if reference is None:
        if not _site.state:
            _site.state["reference"] = mean = (rows := _site.training(values)).mean(axis=0)
            if np.ptp(mean) <= len(rows) * EPS * np.ptp(rows[0]):
                raise ValueError("the mean spectrum is flat, as it is for centred data")
        reference = _site.state["reference"]
    reference = np.asarray(reference, dtype=np.float64)
    if reference.shape != values.shape[1:]:
        raise ValueError(f"the reference needs one value for each of {values.shape[1]} columns")
    shape, level, size = _centre_rows(reference[None, :])
    if np.isnan(size).any():
        raise ValueError("the reference spectrum is flat")
    centred, _, spread = _centre_rows(values)
    centred /= np.where(np.isnan(spread), np.nan, centred @ shape.T / size)
    centred += level
    return replace(x, values=centred)


def savgol(
    x: Block, window: int = 11, order: int = 2, deriv: int = 0, delta: float = 1, *, _site: Site
) -> Block:
    """Savitzky and Golay (1964): the value or derivative of a moving polynomial fit.

    Derivatives are in column order, with columns ``delta`` apart. The ends keep their columns.
    """
    from scipy.signal import savgol_filter

    window = whole(window, "the window", 3, _spectra(x, 3).shape[1])
    if window % 2 == 0:
        raise ValueError(f"the window must be odd, such as {window - 1}")
    order = whole(order, "the order", 0, window - 1)
    deriv = whole(deriv, "deriv", 0, order)

    def filtered(rows: Floats) -> Floats:
        treated: Floats = savgol_filter(rows, window, order, deriv, float(delta))
        return treated

    _note_axis(x, _site, directed=deriv % 2 == 1 and delta > 0)
    return by_stretch(x, lambda part: _on_finite_rows(part, filtered), window)


def diff(x: Block, order: int = 1, *, _site: Site) -> Block:
    """Differences between neighbouring columns, each named after the later column."""
    values = _spectra(x, 2)
    order = whole(order, "the order", 1, values.shape[1] - 1)

    def differences(part: Block) -> Block:
        names = None if part.names is None else part.names[order:]
        return replace(part, values=np.diff(part.values, order), names=names)

    _note_axis(x, _site, directed=order % 2 == 1)
    return by_stretch(x, differences, order + 1)


def detrend(x: Block, order: int = 1) -> Block:
    """Residuals of each row from a polynomial in wavelength (Barnes et al. 1989 use order 2)."""
    values = _spectra(x, 2)
    order = whole(order, "the order", 0, min(values.shape[1] - 2, 20))
    axis = axis_of(x)
    if axis is None or len(np.unique(axis)) < len(axis):
        axis = np.arange(values.shape[1], dtype=np.float64)
    scaled = 2 * (axis - axis.min()) / np.ptp(axis) - 1
    basis = np.linalg.qr(np.polynomial.legendre.legvander(scaled, order)).Q
    return replace(x, values=_residuals(values, basis))


def lod(x: pd.DataFrame, limit: Any = None, fraction: float = 0.5, *, _site: Site) -> Block:
    """Put ``fraction`` of the detection limit in cells such as ``<0.05`` or ``< LOD``.

    ``limit``, a number or a column, serves the cells that do not state their own.
    """
    if not isinstance(x, pd.DataFrame):
        raise TypeError("it takes a column as it stands; write log(lod(x)), not lod(log(x))")
    if not isinstance(fraction, int | float) or not 0 <= fraction <= 1:
        raise ValueError("fraction must be a number from 0 to 1")
    limits = np.asarray(limit.values if isinstance(limit, Block) else limit, dtype=np.float64)
    if (limits <= 0).any():
        raise ValueError("limit must be positive")
    read = [read_censored(column) for _, column in x.items()]
    values, below = (np.column_stack(part) for part in zip(*read, strict=True))
    values = np.where(np.isnan(values), limits, values)
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise ValueError(
            f"the cell {x.iat[row, column]!r} (row {row_label(x.index, row)}) states no limit; "
            f"give one, as in lod({quote(x.columns[column])}, limit=0.05)"
        )
    values[below] *= fraction
    counts = {"count": int(below.sum()), "total": below.size}
    _site.notes.append(note("below_limit", term=_site.label, fraction=fraction, **counts))
    several = x.shape[1] > 1
    return Block(values, x.columns.tolist() if several else None, separate=several)


def _spectra(x: Block, at_least: int) -> Floats:
    values = numeric(x).values
    if values.shape[1] < at_least:
        raise ValueError(
            f"it works along each row, so it needs {at_least} or more columns, "
            "such as cols(850, 1050)"
        )
    return values


def _centre_rows(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return centred rows, their means, and their sums of squares (NaN for a flat row)."""
    means = values.mean(axis=1, keepdims=True)
    centred = values - means
    centred -= centred.mean(axis=1, keepdims=True)  # the first mean's rounding would add a rank
    squares = np.einsum("ij,ij->i", centred, centred)[:, None]
    squares[squares <= values.shape[1] * (values.shape[1] * EPS * means) ** 2] = np.nan
    return centred, means, squares


def _residuals(values: Floats, basis: Floats) -> Floats:
    """Project orthonormal columns out of each row; twice, or rounding would add to the rank."""
    values = values - values @ basis @ basis.T
    return values - values @ basis @ basis.T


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

"""Corrections of each spectrum's scatter, size and baseline, and substitution below limits."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkstats.arrays import EPS, Floats
from shrinkstats.formula.channels import axis_of, axis_or_count, by_stretch, spectra
from shrinkstats.formula.tables import finite_rows
from shrinkstats.formula.values import Block, Site, whole

_MOST_ORDER, _MOST_STEPS = 20, 10_000
# The methods of pybaselines that a formula may name, with their sources.
BASELINES = {
    "asls": "asymmetric least squares (Eilers and Boelens 2005)",
    "arpls": "asymmetrically reweighted penalized least squares (Baek et al. 2015)",
    "airpls": "adaptive iteratively reweighted penalized least squares (Zhang et al. 2010)",
    "modpoly": "a modified polynomial fit (Lieber and Mahadevan-Jansen 2003)",
    "imodpoly": "an improved modified polynomial fit (Zhao et al. 2007)",
    "snip": "iterative peak clipping (Ryan et al. 1988)",
    "rolling_ball": "a rolling ball (Kneen and Annegarn 1996)",
    "rubberband": "the lower convex hull, or rubber band",
}
_SIZES: dict[str, Callable[[Floats], Floats]] = {
    "length": lambda rows: np.linalg.norm(rows, axis=1),
    "area": lambda rows: np.abs(rows).sum(axis=1),
    "sum": lambda rows: rows.sum(axis=1),
    "max": lambda rows: np.abs(rows).max(axis=1),
    "range": lambda rows: np.ptp(rows, axis=1),
}
NORM_SPELLINGS = {"l2": "length", "vector": "length", "l1": "area", "minmax": "range"}


def snv(x: Block) -> Block:
    """Standard normal variate (Barnes, Dhanoa and Lister 1989): (x - mean) / sd of each row."""
    values = spectra(x, 2)
    centred, _, spread = _centre_rows(values)
    centred /= np.sqrt(spread / (values.shape[1] - 1))
    return replace(x, values=centred)


def msc(x: Block, reference: Any = None, *, _site: Site) -> Block:
    """Multiplicative scatter correction (Geladi, MacDougall and Martens 1985): (x - a) / b.

    Each row is regressed on the reference r, x = a + b r. By default r is the training mean.
    """
    values = spectra(x, 2)
    shape, level, size = _centre_rows(_reference(values, reference, _site)[None, :])
    if np.isnan(size).any():
        raise ValueError("the reference spectrum is flat")
    centred, _, spread = _centre_rows(values)
    centred /= np.where(np.isnan(spread), np.nan, centred @ shape.T / size)
    centred += level
    return replace(x, values=centred)


def emsc(
    x: Block, order: int = 2, reference: Any = None, interferents: Any = None, *, _site: Site
) -> Block:
    """Extended multiplicative signal correction (Martens and Stark 1991): r + e / b.

    Each row is regressed on the reference r, a polynomial in wavelength and any known
    ``interferents``; b is the coefficient of r, and e the residuals.
    """
    values = spectra(x, 3)
    n_columns = values.shape[1]
    known = np.empty((0, n_columns)) if interferents is None else np.atleast_2d(interferents)
    if known.ndim != 2 or known.shape[1] != n_columns or len(known) > n_columns - 3:
        raise ValueError(f"interferents must be a few spectra of {n_columns} values each")
    order = whole(order, "the order", 0, min(n_columns - len(known) - 3, _MOST_ORDER))
    reference = _reference(values, reference, _site)
    terms = np.column_stack([_polynomials(x, order), known.T, reference])
    basis, triangle = np.linalg.qr(terms)
    if not (np.abs(np.diagonal(triangle)) > EPS**0.5 * np.linalg.norm(terms, axis=0)).all():
        raise ValueError("the reference, the polynomial and any interferents must be independent")
    slopes = values @ basis[:, -1:] / triangle[-1, -1]
    noise = n_columns * EPS * np.linalg.norm(values, axis=1, keepdims=True) / abs(triangle[-1, -1])
    slopes[np.abs(slopes) <= noise] = np.nan
    return replace(x, values=reference + _residuals(values, basis) / slopes)


def normalize(x: Block, kind: str = "length", at: float | None = None) -> Block:
    """Divide each row by its size, or with ``kind="peak"`` by its value at wavelength ``at``."""
    values, kind = spectra(x, 2), NORM_SPELLINGS.get(kind, kind)
    if kind not in (kinds := [*_SIZES, "peak"]):
        raise ValueError(f"kind must be one of {', '.join(map(repr, kinds))}, not {kind!r}")
    if (kind == "peak") != (at is not None):
        raise ValueError('"peak" and at go together, as in normalize(x, "peak", at=1450)')
    if at is None:
        sizes = _SIZES[kind](values)
    elif (axis := axis_of(x)) is not None and axis.min() <= at <= axis.max():
        sizes = values[:, np.abs(axis - at).argmin()]
    else:
        raise ValueError(f"{at} is not among the wavelengths in its columns' headers")
    # The sum of a centred spectrum is only rounding.
    sizes = np.where(np.abs(sizes) > 4 * EPS * np.abs(values).sum(axis=1), sizes, np.nan)
    if kind == "range":
        values = values - values.min(axis=1, keepdims=True)
    return replace(x, values=values / sizes[:, None])


def detrend(x: Block, order: int = 1) -> Block:
    """Residuals of each row from a polynomial in wavelength (Barnes et al. 1989 use order 2)."""
    values = spectra(x, 2)
    order = whole(order, "the order", 0, min(values.shape[1] - 2, _MOST_ORDER))
    return replace(x, values=_residuals(values, np.linalg.qr(_polynomials(x, order)).Q))


def baseline(x: Block, method: str = "asls", **settings: Any) -> Block:
    """Subtract from each row the baseline that a method of pybaselines finds under its peaks."""
    from pybaselines import Baseline

    spectra(x, 4)
    if method not in BASELINES:
        raise ValueError(f"method must be one of {', '.join(map(repr, BASELINES))}, not {method!r}")
    known = baseline_defaults(method)
    for name, value in settings.items():
        if name not in known:
            raise ValueError(f"{method} takes {', '.join(known)}, not {name}")
        if not isinstance(value, int | float):
            raise TypeError(f"{name} must be a number")
        if name.endswith(("window", "order", "iter")):
            most = _MOST_ORDER if name.endswith("order") else _MOST_STEPS
            settings[name] = whole(value, name, 0, most)

    def corrected(part: Block) -> Block:
        values = np.full(part.values.shape, np.nan)
        fit = getattr(Baseline(axis_or_count(part)), method)
        for row in np.flatnonzero(finite_rows(part.values)):
            values[row] = part.values[row] - fit(part.values[row], **settings)[0]
        return replace(part, values=values)

    return by_stretch(x, corrected, 4)


def baseline_defaults(method: str) -> dict[str, Any]:
    """Give the numeric settings of a baseline method, with pybaselines' defaults."""
    from pybaselines import Baseline

    parameters = inspect.signature(getattr(Baseline, method)).parameters
    others = {"self", "data", "weights", "return_coef", "pad_kwargs", "kwargs", "segments"}
    return {name: p.default for name, p in parameters.items() if name not in others}


def _reference(values: Floats, given: Any, site: Site) -> Floats:
    """Give the reference spectrum, which by default is the mean of the training rows."""
    if given is None:
        if not site.state:
            site.state["reference"] = mean = (rows := site.training(values)).mean(axis=0)
            if np.ptp(mean) <= len(rows) * EPS * np.ptp(rows[0]):
                raise ValueError("the mean spectrum is flat, as it is for centred data")
        given = site.state["reference"]
    reference = np.asarray(given, dtype=np.float64)
    if reference.shape != values.shape[1:]:
        raise ValueError(f"the reference needs one value for each of {values.shape[1]} columns")
    return reference


def _polynomials(x: Block, order: int) -> Floats:
    axis = axis_or_count(x)
    scaled = 2 * (axis - axis.min()) / np.ptp(axis) - 1
    return np.asarray(np.polynomial.legendre.legvander(scaled, order), dtype=np.float64)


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

"""Interpolate spectra onto another axis."""

from typing import Any

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.channels import axis_of, joined, spectra, stretches
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.tables import finite_rows
from shrinkstats.formula.units import unit_of
from shrinkstats.formula.values import Block

_MOST_CHANNELS = 1_000_000
# As a share of the axis: a wavelength this far outside it is only rounded.
_ROUNDING = 1e-9


def resample(
    x: Block, low: Any = None, high: Any = None, step: Any = None, method: str = "linear"
) -> Block:
    """Interpolate each row at ``low``, ``low + step``, ... ``high``, or at a list of wavelengths.

    With only a step, the ends are its first and last multiples on the axis. Nothing is
    extrapolated, and wavelengths that fall between two stretches are left out.
    """
    spectra(x, 2)
    if method not in ("linear", "cubic"):
        raise ValueError(f"method must be 'linear' or 'cubic', not {method!r}")
    parts = stretches(x)
    axes = [axis_of(part) for part in parts]
    known = [axis for axis in axes if axis is not None and len(np.unique(axis)) == len(axis)]
    if len(known) < len(axes):
        raise ValueError("its columns' headers must be different numbers, such as 850 or '850 nm'")
    first, last = float(min(map(np.min, known))), float(max(map(np.max, known)))
    wanted, slack = _wanted(first, last, low, high, step), _ROUNDING * (last - first)
    if wanted.min() < first - slack or wanted.max() > last + slack:
        raise ValueError(
            f"it would reach from {wanted.min():g} to {wanted.max():g}, but the spectra cover "
            f"only {first:g} to {last:g}"
        )
    check_memory(len(x.values), len(wanted), "The resampled spectra")
    pieces, header = [], unit_of((x.names or [""])[0]).header
    for part, axis in zip(parts, known, strict=True):
        if len(inside := wanted[(wanted >= axis.min() - slack) & (wanted <= axis.max() + slack)]):
            values = _interpolated(part.values, axis, inside, method)
            pieces.append(
                Block(values, [header.format(f"{at:.12g}") for at in inside], separate=True)
            )
    if not pieces:
        raise ValueError("every wavelength falls between the stretches of the spectra")
    pieces.sort(
        key=lambda piece: wavelengths(piece.names or [])[0], reverse=bool(wanted[0] > wanted[-1])
    )
    return joined(*pieces)


def _wanted(first: float, last: float, low: Any, high: Any, step: Any) -> Floats:
    if high is None and step is None:
        if np.ndim(low) == 1:
            listed = np.asarray(low, dtype=np.float64)
            if not len(listed) or len(np.unique(listed[np.isfinite(listed)])) < len(listed):
                raise ValueError("the wavelengths must be different numbers")
            return listed
        low, step = None, low
    if not isinstance(step, int | float) or not 0 < step < np.inf:
        raise ValueError("it needs a positive step, as in resample(x, 1100, 2400, 2), or a list")
    low = step * np.ceil(first / step - _ROUNDING) if low is None else float(low)
    high = last if high is None else float(high)
    count = np.floor(abs(high - low) / step + _ROUNDING) + 1
    if not count <= _MOST_CHANNELS:
        raise ValueError(f"it would make over {_MOST_CHANNELS:,} channels; take a longer step")
    wanted: Floats = low + np.copysign(step, high - low) * np.arange(count)
    return np.round(wanted, 9 - int(np.floor(np.log10(step))))


def _interpolated(values: Floats, axis: Floats, wanted: Floats, method: str) -> Floats:
    from scipy.interpolate import make_interp_spline

    order, finite = np.argsort(axis), finite_rows(values)[:, None]
    degree = min(1 if method == "linear" else 3, len(axis) - 1)
    spline = make_interp_spline(axis[order], np.where(finite, values[:, order], 0), degree, axis=1)
    return np.where(finite, spline(wanted), np.nan)

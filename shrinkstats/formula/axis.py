"""Read wavelengths from column headers."""

import re
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats

LEAST_CHANNELS = 12
_SPECTRAL_SHARE = 0.8

_MANY = 500
_NAME = r"(?:nm|wl|wn|wavelength|wavenumber|raman(?:[\s_.]?shift)?)"
_UNIT = r"(?:nm|[µμu]m|Δ?cm\^?-1|Δ?cm⁻¹|1/cm|ppm|eV|Hz)"
_WAVELENGTH = re.compile(
    rf"""\s*(?:{_NAME}[\s_.]?             # nm_850
        | (?-i:X)(?![-+.])                # X850, from R's read.csv
        | [^\[]+\[(?![0-9]+\]))?          # NIR[850 nm], but not the plain count in X[3]
    ([-+−]?(?:[0-9]+(?:,[0-9]{{3}})+\.[0-9]+|[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)
    [\s_]*\(?{_UNIT}?[)\]]?\s*""",
    re.VERBOSE | re.IGNORECASE,
)


def wavelengths(names: Sequence[str] | pd.Index) -> Floats:
    """Return the wavelength in each header, else NaN. ``X1``, ``X2``, ... only count columns."""
    axis = header_numbers(names)
    if ((axis == 1) | (axis == 2)).any():
        header = pd.Index(cast(Any, names), dtype="str")
        if header.isin(["X1", "X2"]).any():
            axis[header.str.fullmatch("X[0-9]+")] = np.nan
    return axis


def header_numbers(names: Sequence[str] | pd.Index) -> Floats:
    """Return the number in each header such as ``850``, ``850.5 nm`` or ``nm_850``, else NaN."""
    axis = np.full(len(names), np.nan)
    rest = np.ones(len(names), dtype=bool)
    if len(names) > _MANY:  # plain numbers, the usual case, need no loop in Python
        header = pd.Index(cast(Any, names), dtype="str")
        rest = ~header.str.fullmatch(r"[0-9]+(?:\.[0-9]+)?")
        axis[~rest] = header[~rest].to_numpy(object).astype(np.float64)
        names = header[rest]
    matches = map(_WAVELENGTH.fullmatch, names.tolist() if isinstance(names, pd.Index) else names)
    axis[rest] = [_number(match[1]) if match else np.nan for match in matches]
    return axis


def _number(text: str) -> float:
    return float(text.replace("−", "-").replace(",", "" if "." in text else "."))


def spectrum_of(axis: Floats) -> Floats | None:
    """Give the wavelengths, NaN for other columns, if the columns are mostly one spectrum."""
    channels = axis[np.isfinite(axis)]
    is_spectrum = len(channels) >= max(LEAST_CHANNELS, _SPECTRAL_SHARE * len(axis))
    return axis if is_spectrum and len(np.unique(channels)) == len(channels) else None

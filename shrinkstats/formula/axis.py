"""Read wavelengths from column headers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats

_UNIT = r"(?:nm|[µμu]m|cm\^?-1|cm⁻¹|1/cm|ppm|eV|Hz)"
_WAVELENGTH = re.compile(
    rf"""\s*(?:(?:nm|wl|wn)[\s_.]?        # nm_850
        | [^\[]+\[(?![0-9]+\]))?          # NIR[850 nm], but not the plain count in X[3]
    (-?[0-9]+(?:[.,][0-9]+)?)
    [\s_]*\(?{_UNIT}?[)\]]?\s*""",
    re.VERBOSE | re.IGNORECASE,
)


def wavelengths(names: Sequence[str]) -> Floats:
    """Return the number in each header such as ``850``, ``850.5 nm`` or ``nm_850``, else NaN."""
    matches = map(_WAVELENGTH.fullmatch, names.tolist() if isinstance(names, pd.Index) else names)
    return np.array([float(match[1].replace(",", ".")) if match else np.nan for match in matches])

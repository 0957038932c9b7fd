"""What the headers of a spectrum say of its axis."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    """The label of a plot's axis, and a template for headers that say the same."""

    label: str
    header: str


_PER_CM = r"(?:cm\^?-1|cm⁻¹|1/cm)"
_UNITS = {
    rf"raman.*{_PER_CM}|δ{_PER_CM}": Unit("Raman shift (cm⁻¹)", "raman_{} cm-1"),
    "raman": Unit("Raman shift", "raman_{}"),
    _PER_CM: Unit("Wavenumber (cm⁻¹)", "{} cm-1"),
    "wn|wavenumber": Unit("Wavenumber", "wn_{}"),
    "nm": Unit("Wavelength (nm)", "{} nm"),
    "[µμu]m": Unit("Wavelength (µm)", "{} µm"),
    "wl|wavelength": Unit("Wavelength", "wl_{}"),
    "ppm": Unit("Chemical shift (ppm)", "{} ppm"),
    "ev": Unit("Energy (eV)", "{} eV"),
    "hz": Unit("Frequency (Hz)", "{} Hz"),
}
_UNSAID = Unit("Spectral axis", "{}")


def unit_of(header: str) -> Unit:
    """Read the unit in a channel's header. A bare number claims none.

    Examples
    --------
    >>> [unit_of(header).label for header in ("1700 cm-1", "raman_1001", "8998.4")]
    ['Wavenumber (cm⁻¹)', 'Raman shift', 'Spectral axis']
    """
    for pattern, unit in _UNITS.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?:shift)?(?![a-z])", header.lower()):
            return unit
    return _UNSAID

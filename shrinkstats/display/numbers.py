"""Numbers as table cells. A missing value is an empty cell, and there is no negative zero."""

import math
from collections.abc import Iterable

# Beyond these, scientific notation is shorter and easier to read.
_LARGEST_FIXED = 1e7
_SMALLEST_FIXED = 1e-4
_MOST_DECIMALS = 6


class Figure(str):
    """A formatted number that remembers its ``value``, so that a narrow page can round it again."""

    value: float


def format_number(value: float, digits: int = 4) -> str:
    """Round to significant digits, dropping trailing zeros but never digits before the point.

    Examples
    --------
    >>> [format_number(value) for value in (2.0, 3.14159, 123456.7, 2.5e-9)]
    ['2', '3.142', '123457', '2.5e-09']
    """
    if math.isnan(value):
        return ""
    if 10**digits - 0.5 <= abs(value) < _LARGEST_FIXED:
        return f"{value:.0f}"
    if 1e-10 < 1 - value < 10.0**-digits:
        # A weight or share just short of 1 must not read as 1.
        return f"{value:.{1 - _exponent(1 - value)}f}".rstrip("0")
    return f"{value:z.{digits}g}"


def format_column(values: Iterable[float], digits: int = 4) -> list[str]:
    """Format numbers with common decimals, and in scientific notation those that do not fit.

    The largest gets ``digits`` significant digits and, room permitting, the smallest gets one
    fewer. None gets fewer than two.

    Examples
    --------
    >>> format_column([12.3456, -0.5, 0.0, 3e-12])
    ['12.346', '-0.500', '0.000', '3.00e-12']
    """
    numbers = [float(value) for value in values]
    exponents = [_exponent(x) for x in numbers if _SMALLEST_FIXED <= abs(x) < _LARGEST_FIXED]
    largest = max(exponents, default=0)
    room = min(_MOST_DECIMALS, 2 * digits - 1 - largest)
    smallest = min((exponent for exponent in exponents if 1 - exponent <= room), default=largest)
    decimals = max(0, min(room, max(digits - 1 - largest, digits - 2 - smallest, 1 - smallest)))
    lowest = max(_SMALLEST_FIXED, 10.0 ** (1 - decimals))
    return [_cell(x, decimals, lowest, digits) for x in numbers]


def format_fixed(value: float, decimals: int = 3) -> str:
    """Format a quantity of order one, such as R² or a probability.

    Examples
    --------
    >>> [format_fixed(value) for value in (0.98765, -1e-9, -3.2e12)]
    ['0.988', '0.000', '-3.20e+12']
    """
    if math.isnan(value):
        return ""
    return f"{value:z.{decimals}f}" if abs(value) < 1e5 else f"{value:.2e}"


def format_pvalue(value: float) -> str:
    """Format a p-value to three decimals, never as zero.

    Examples
    --------
    >>> [format_pvalue(value) for value in (0.0432, 2e-7)]
    ['0.043', '<0.001']
    """
    return "<0.001" if value < 0.001 else format_fixed(value)


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _cell(value: float, decimals: int, lowest: float, digits: int) -> Figure:
    if value == 0 or not math.isfinite(value):
        cell = Figure(format_fixed(value, decimals))
    elif lowest <= abs(value) < _LARGEST_FIXED:
        cell = Figure(f"{value:.{decimals}f}")
    else:
        cell = Figure(f"{value:.{max(digits - 2, 1)}e}")
    cell.value = value
    return cell

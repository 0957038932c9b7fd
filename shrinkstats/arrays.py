"""Names for the array types that the layers exchange."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

EPS = float(np.finfo(np.float64).eps)


def ratio(numerator: Floats | Bools | float, denominator: Floats, otherwise: float = 0.0) -> Floats:
    """Divide elementwise, giving ``otherwise`` where the denominator is zero."""
    if np.count_nonzero(denominator) == np.size(denominator) and np.ndim(denominator):
        return np.divide(numerator, denominator, dtype=np.float64)
    out = np.full(np.broadcast(numerator, denominator).shape, otherwise)
    np.divide(numerator, denominator, out=out, where=denominator != 0)
    return out


def times(left: Floats, right: Floats) -> Floats:
    """Multiply stacks of matrices. NumPy's ``@`` is slow when the inner dimension is 1."""
    return left * right if left.shape[-1] == 1 else left @ right


def slices(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive slices of at most ``step`` items."""
    step = max(step, 1)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]

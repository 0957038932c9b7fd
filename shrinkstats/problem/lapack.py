"""Call LAPACK without holding the GIL, which SciPy's own wrappers of these routines keep."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

_POINTER_IN = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name: str, *arguments: str | int | float | np.ndarray) -> None:
    """Run a routine on all its arguments but the last, INFO. Matrices must be in Fortran order.

    Integers are passed in 64 bits, which a little-endian LAPACK of either width reads rightly.
    """
    info = np.zeros(1, np.int64)
    held = [
        np.asarray(each, "S1" if isinstance(each, str) else None) for each in (*arguments, info)
    ]
    _routine(name, len(held))(*(each.ctypes.data for each in held))
    if info[0]:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed.")


@functools.cache
def _routine(name: str, n_arguments: int) -> Callable[..., Any]:
    from scipy.linalg import cython_lapack

    found = scipy.LowLevelCallable.from_cython(cython_lapack, name)
    address = _POINTER_IN(found.function, found.signature.encode())
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)

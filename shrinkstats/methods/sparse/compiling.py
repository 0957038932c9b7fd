"""Compile kernels with numba: cached on disk, free of the GIL, and announced when it is slow."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

VECTOR = numba.float64[::1]
MATRIX = numba.float64[:, ::1]
INDICES = numba.int64[::1]
CONSTANT_MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)


class _Notice(event.Listener):
    """Says once that compiling has begun. Loading from the cache raises no event."""

    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            print("shrinkstats: compiling a solver, which takes a few seconds.", file=sys.stderr)

    def on_end(self, _: object) -> None:
        """Nothing to add."""


_NOTICE = _Notice()


def helper(function: Function) -> Function:
    """Mark a function that only kernels call.

    numba's cache notices changes to a kernel's own file alone. After changing a helper in another,
    delete the ``*.nbi`` files in ``__pycache__``. Installing a release renews them all.
    """
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def kernel(*argument_types: Any) -> Callable[[Function], Function]:
    """Compile a function for these argument types now, or load it from the cache."""

    def compiled(function: Function) -> Function:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        # A read-only installation caches in the user's directory. If that is read-only too,
        # numba raises, and every process compiles for itself.
        with contextlib.suppress(RuntimeError):
            dispatcher.enable_caching()
        with event.install_listener("numba:compile", _NOTICE):
            try:
                dispatcher.compile(argument_types)
            except Exception:
                # Unpickling a damaged cache can raise anything. This empties it; an error that has
                # another cause comes again.
                dispatcher.recompile()
                dispatcher.compile(argument_types)
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return compiled

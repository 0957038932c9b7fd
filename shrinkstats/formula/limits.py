"""The sizes past which a formula is refused before any work is done."""

import contextlib
import os
from pathlib import Path

import numpy as np

from shrinkstats.errors import LimitError

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 50
MAX_INTERACTIONS = 250_000
MAX_INTERACTION_ORDER = 12
MAX_BASIS_COLUMNS = 1_000

_ALWAYS_FITS = 2**26
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def too_deep() -> LimitError:
    """Return the error for a formula that is nested past the limit."""
    return LimitError(
        f"The formula is nested more than {MAX_NESTING} levels deep. "
        "Compute the inner part as a column of the table."
    )


def check_memory(n_rows: int, n_columns: int, what: str) -> None:
    """Refuse a matrix that needs over half of the memory, or that the system will not grant."""
    size = 8 * n_rows * n_columns
    if size <= _ALWAYS_FITS:
        return
    allowed = installed_memory() / 2
    limit = f"the limit is {allowed / 1e9:,.1f} GB, half of the memory"
    if size <= allowed:
        try:
            np.empty(size, dtype=np.uint8)  # never touched, so free; fails under a ulimit
            return
        except MemoryError:
            limit = "that is more than this process may allocate"
    raise LimitError(
        f"{what} would take {n_rows:,} rows by {n_columns:,} columns, or {size / 1e9:,.1f} GB; "
        f"{limit}. Use fewer interactions, and leave out factors with very many levels, "
        "such as sample IDs."
    )


def installed_memory() -> float:
    """Return the bytes of memory that the machine, or its container, has."""
    sizes = [float("inf")]
    with contextlib.suppress(AttributeError, ValueError):  # Windows has no sysconf
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            sizes.append(int(Path(path).read_text()))
    return min(sizes)

"""The sizes past which a formula is refused before any work is done."""

import contextlib
from pathlib import Path

import numpy as np

from shrinkstats.errors import LimitError

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 50
MAX_INTERACTIONS = 250_000
MAX_INTERACTION_ORDER = 12
MAX_BASIS_COLUMNS = 1_000

_ALWAYS_FITS = 2**26
_FEWER_COLUMNS = (
    "Use fewer interactions, and leave out factors with very many levels, such as sample IDs."
)
# By controller: the second version of control groups names none.
_LIMIT_FILES = {
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


def too_deep() -> LimitError:
    """Return the error for a formula that is nested past the limit."""
    return LimitError(
        f"The formula is nested more than {MAX_NESTING} levels deep. "
        "Compute the inner part as a column of the table."
    )


def check_memory(n_rows: int, n_columns: int, what: str, remedy: str = _FEWER_COLUMNS) -> None:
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
        f"{limit}. {remedy}"
    )


def installed_memory() -> float:
    """Return the bytes of memory that the machine has, or that its container or job is allowed."""
    import psutil  # type: ignore[import-untyped]

    return float(min([psutil.virtual_memory().total, *_cgroup_limits(Path("/"))]))


def _cgroup_limits(root: Path) -> list[int]:
    """List the limits of Linux's control groups, from the process's own up. psutil reads none."""
    limits = []
    with contextlib.suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in _LIMIT_FILES:
                continue
            mount, name = _LIMIT_FILES[controllers]
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                    limits.append(int((root / mount / level / name).read_text()))
    return limits

"""Progress bars that appear only once work has run long enough to need one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PATIENCE_SECONDS = 2.0
_wanted: ContextVar[bool | None] = ContextVar("progress", default=False)


@contextmanager
def progress_setting(wanted: bool | None) -> Iterator[None]:
    """Apply the user's ``progress`` option to every bar opened inside."""
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


@contextmanager
def progress_bar(total: float, label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that records that some of the ``total`` work is done."""
    wanted = _wanted.get()
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    show_after = time.monotonic() + (0.0 if wanted else _PATIENCE_SECONDS)
    enabled = watched if wanted is None else wanted
    bar = None
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is not None:
            bar.update(amount)
        elif enabled and time.monotonic() >= show_after:
            from tqdm import tqdm

            bar = tqdm(total=total, initial=done, desc=label, leave=False, unit="")

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()

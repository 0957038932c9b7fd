"""Run independent pieces of work on all cores.

Decompositions, gathers and elementwise passes hardly gain from a threaded BLAS, so it pays to give
each core a piece of its own and hold BLAS to one thread meanwhile.
"""

import contextvars
import functools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from shrinkstats.arrays import Floats, slices

T = TypeVar("T")
U = TypeVar("U")

# Each piece in flight takes memory, and past this many threads they mostly wait for the GIL.
_MOST_THREADS = 8
_WORTH_SPLITTING, _MOST_ROWS_TO_SPLIT, _PARTS = 300_000, 1000, 4
_holding, _sharing = threading.Lock(), threading.Lock()
# What each BLAS library was allowed before the current hold.
_allowed: dict[str, int] = {}


@functools.cache
def _find_libraries(with_scipy: bool) -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _libraries() -> list[Any]:
    # SciPy brings a BLAS of its own, which appears when its linear algebra is first used.
    return _find_libraries("scipy.linalg" in sys.modules)


def n_threads() -> int:
    """Count the threads that the user lets BLAS have, which is also our allowance."""
    allowed = [_allowed.get(library.filepath) or library.num_threads for library in _libraries()]
    return int(min(*allowed, _MOST_THREADS)) if allowed else 1


@contextmanager
def one_thread(wanted: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread, unless an outer or concurrent call already does.

    On small matrices more threads gain nothing. Once woken they also spin for a while, on the cores
    that `parallel_map` needs next.
    """
    if not wanted or not _holding.acquire(blocking=False):
        yield
        return
    held = []
    try:
        for library in _libraries():
            _allowed[library.filepath] = library.num_threads
            held.append(library)
            library.set_num_threads(1)
        yield
    finally:
        for library in held:
            library.set_num_threads(_allowed[library.filepath])
        _allowed.clear()
        _holding.release()


@contextmanager
def _workers(wanted: bool) -> Iterator[int]:
    """Claim the cores if they are free, so that nested or concurrent calls stay serial."""
    if not wanted or not _sharing.acquire(blocking=False):
        yield 1
        return
    try:
        with one_thread():
            yield n_threads()
    finally:
        _sharing.release()


def row_products(x: Floats) -> Floats:
    """Compute xx' for a wide matrix. BLAS shares out a small result poorly, so we split the sum."""
    if x.size < _WORTH_SPLITTING or len(x) > _MOST_ROWS_TO_SPLIT:
        return x @ x.T
    parts = (x[:, part] for part in slices(x.shape[1], -(-x.shape[1] // _PARTS)))
    return functools.reduce(np.add, parallel_map(lambda part: part @ part.T, parts))


def parallel_map(work: Callable[[T], U], items: Iterable[T], wanted: bool = True) -> Iterator[U]:
    """Yield ``work(item)`` in order, with few items in flight."""
    with _workers(wanted) as count:
        if count == 1:
            yield from map(work, items)
            return
        with ThreadPoolExecutor(count) as pool:
            pending: deque[Future[U]] = deque()
            try:
                for item in items:
                    pending.append(pool.submit(contextvars.copy_context().run, work, item))
                    if len(pending) > count:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                pool.shutdown(cancel_futures=True)

"""Run independent pieces of work on all cores.

Decompositions, gathers and elementwise passes hardly gain from a threaded BLAS, so it pays to give
each core a piece of its own and hold BLAS to one thread meanwhile.
"""

import contextvars
import functools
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
_in_use = threading.Lock()


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def n_threads() -> int:
    """Count the threads that the user lets BLAS have, which is also our allowance."""
    allowed = [library.num_threads for library in _blas().lib_controllers]
    return int(min(*allowed, _MOST_THREADS)) if allowed else 1


@contextmanager
def _workers(wanted: bool) -> Iterator[int]:
    """Claim the cores if they are free, so that nested or concurrent calls stay serial."""
    if not wanted or not _in_use.acquire(blocking=False):
        yield 1
        return
    try:
        count = n_threads()
        with _blas().limit(limits=1):
            yield count
    finally:
        _in_use.release()


@contextmanager
def one_thread(wanted: bool) -> Iterator[None]:
    """Hold BLAS to one thread, for a factorisation too small to share.

    More threads gain nothing there, and lose heavily when other programs are running.
    """
    with _workers(wanted):
        yield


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

"""Run independent pieces of work on all cores.

Decompositions, gathers and elementwise passes hardly gain from a threaded BLAS, so it pays to give
each core a piece of its own and hold BLAS to one thread meanwhile.
"""

import contextvars
import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from shrinkstats.arrays import Floats, slices

T = TypeVar("T")
U = TypeVar("U")

# Each piece in flight takes memory, and past this many threads they mostly wait for the GIL.
_MOST_THREADS = 8
_WORTH_SPLITTING, _MOST_ROWS_TO_SPLIT, _PARTS = 300_000, 1000, 4
WORTH_SHARING = 3_000_000
_changing, _sharing = threading.RLock(), threading.Lock()
# The user's thread count, once for each call that is holding BLAS to one.
_allowances: list[int] = []
_own = threading.local()


@functools.cache
def _find_blas(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _blas() -> Any:
    # SciPy brings a BLAS of its own, which appears when its linear algebra is first used.
    return _find_blas("scipy.linalg" in sys.modules)


def n_threads() -> int:
    """Count the threads that the user lets BLAS have, which is also our allowance."""
    allowed = (library.num_threads for library in _blas().lib_controllers)
    return max(_allowances, default=0) or min(min(allowed, default=1), _MOST_THREADS)


@contextmanager
def one_thread(wanted: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread.

    On small matrices more threads gain nothing. Once woken they also spin for a while, on the cores
    that `parallel_map` needs next.

    The limit is the whole process's in some builds, and each thread's own in others (MKL, OpenMP).
    So every thread that works must call this, and each call undoes only what it changed itself:
    overlapping calls then leave things as they were, in whatever order they end.
    """
    if not wanted or getattr(_own, "holds", None) is _blas():
        yield
        return
    with _changing:
        allowance = n_threads()
        _allowances.append(allowance)
        found = [(library, library.num_threads) for library in _blas().lib_controllers]
        changed = [(library, count) for library, count in found if count > 1]
        for library, _ in changed:
            library.set_num_threads(1)
    outer, _own.holds = getattr(_own, "holds", None), _blas()
    try:
        yield
    finally:
        _own.holds = outer
        with _changing:
            for library, count in changed:
                library.set_num_threads(count)
            _allowances.remove(allowance)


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


def product(left: Floats, right: Floats) -> Floats:
    """Multiply matrices or stacks. Beyond the cache, the longest side is shared among the cores."""
    if max(left.size, right.size) < WORTH_SHARING or _sharing.locked():
        return left @ right
    sides = (*left.shape[-2:], right.shape[-1])
    longest, parts = np.argmax(sides), slices(max(sides), -(-max(sides) // _PARTS))
    if longest == 1:
        terms = parallel_map(lambda part: left[..., part] @ right[..., part, :], parts)
        return functools.reduce(np.add, terms)
    out = np.empty((*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), *sides[::2]))

    def work(part: slice) -> None:
        rows, columns = (slice(None), part) if longest else (part, slice(None))
        np.matmul(left[..., rows, :], right[..., columns], out=out[..., rows, columns])

    list(parallel_map(work, parts))
    return out


def parallel_map(work: Callable[[T], U], items: Iterable[T], wanted: bool = True) -> Iterator[U]:
    """Yield ``work(item)`` in order, with few items in flight."""
    with _workers(wanted) as count:
        if count == 1:
            yield from map(work, items)
            return
        work, pool, pending = one_thread()(work), _pool(count, os.getpid()), deque[Future[U]]()
        try:
            for item in items:
                pending.append(pool.submit(contextvars.copy_context().run, work, item))
                if len(pending) > count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


@functools.lru_cache(maxsize=1)
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Keep the threads, which take longer to start than a small piece of work. A fork has none."""
    return ThreadPoolExecutor(count, thread_name_prefix="shrinkstats")

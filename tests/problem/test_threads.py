"""BLAS is held to one thread in every worker, and given back, whichever kind of limit it has."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest

from shrinkstats.dask.passes import run_pass
from shrinkstats.problem import threads


class WholeProcess:
    num_threads = 4

    def set_num_threads(self, count):
        self.num_threads = count


class EachThread(threading.local, WholeProcess):
    """As MKL and builds on OpenMP."""


@pytest.fixture(params=[WholeProcess, EachThread])
def blas(request, monkeypatch):
    library = request.param()
    monkeypatch.setattr(threads, "_blas", lambda: SimpleNamespace(lib_controllers=[library]))
    return library


def test_each_worker_is_held(blas):
    seen = set(threads.parallel_map(lambda _: (threading.get_ident(), blas.num_threads), range(9)))
    assert threading.get_ident() not in dict(seen)
    assert {count for _, count in seen} == {1}
    assert blas.num_threads == 4


def test_overlapping_dask_passes_give_the_threads_back(blas):
    pytest.importorskip("dask")
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def one_pass(started, wait_for):
        def work(*_):
            count = blas.num_threads
            started.set()
            assert wait_for.wait(30)
            return count

        return run_pass([pd.DataFrame()] * 2, work, max), blas.num_threads

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(one_pass, first_in, second_in)
        assert first_in.wait(30)
        second = pool.submit(one_pass, second_in, first_out)
        assert first.result()[0] == 1
        first_out.set()
        assert second.result()[1] == 4
    assert blas.num_threads == threads.n_threads() == 4

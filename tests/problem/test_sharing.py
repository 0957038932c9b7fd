"""Work that is shared among threads gives the plain answers."""

import multiprocessing
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from shrinkstats.problem import lapack, threads
from shrinkstats.problem.tridiagonal import Tridiagonal
from tests.simulate import assert_close


@pytest.mark.parametrize(
    "shapes", [((41, 7), (7, 3)), ((3, 41), (41, 7)), ((2, 3, 7), (1, 7, 41)), ((1, 1), (1, 2))]
)
def test_a_shared_product_is_the_product(shapes, monkeypatch):
    monkeypatch.setattr(threads, "WORTH_SHARING", 1)
    left, right = map(np.random.default_rng(0).standard_normal, shapes)
    with threadpool_limits(2):
        assert_close(threads.product(left, right), left @ right, 1e-14)


def squares():
    return list(threads.parallel_map(lambda k: k * k, range(5)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    with threadpool_limits(2):
        assert squares() == [0, 1, 4, 9, 16]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(squares).get(timeout=60) == [0, 1, 4, 9, 16]


def test_a_tridiagonal_form_solves_and_decomposes():
    random = np.random.default_rng(0)
    root, sides = random.standard_normal((50, 80)), random.standard_normal((50, 1, 2))
    matrix, shifts = root @ root.T, np.array([np.inf, 3.0, 0.0])
    form, (values, vectors) = Tridiagonal.of(matrix.copy()), np.linalg.eigh(matrix)
    solved = [np.linalg.solve(matrix + shift * np.eye(50), sides[:, 0]) for shift in shifts[1:]]
    assert_close(form.solve(shifts, sides), np.stack([0 * solved[0], *solved], axis=1), 1e-12)
    found, directions = form.leading(4)
    assert_close(found, values[:-5:-1], 1e-13)
    assert_close(np.abs(directions), np.abs(vectors[:, :-5:-1]), 1e-10)
    assert form.exceeds(0.999 * values[0])
    assert not form.exceeds(1.001 * values[0])


def test_a_failure_in_lapack_is_raised():
    with pytest.raises(np.linalg.LinAlgError, match="dpotrf"):
        lapack.call("dpotrf", "L", 2, -np.eye(2), 2)

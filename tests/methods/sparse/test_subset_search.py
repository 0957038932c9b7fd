import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shrinkstats.methods.sparse import subset_search
from shrinkstats.methods.sparse.subset_search import SubsetSearch
from tests.methods.sparse.designs import (
    DESIGNS,
    centred_problem,
    correlated,
    dense,
    dependent,
    near_copies,
    spectra,
)

# Near copies straddle any threshold of rank, so no two programs agree on their fits.
CLEAR_DESIGNS = [design for design in DESIGNS if design is not near_copies]


def literal_refit(x, y, widths, terms):
    """The length of the residuals of least squares on some terms."""
    part = x[:, np.repeat(np.isin(np.arange(len(widths)), terms), widths) & x.any(axis=0)]
    part = part / np.linalg.norm(part, axis=0)
    return np.linalg.norm(y - part @ np.linalg.lstsq(part, y, rcond=1e-10)[0])


def residual_lengths(x, y, fits):
    return np.linalg.norm(y - dense(fits, x.shape[1]) @ x.T, axis=1)


def best_subsets(search, max_size):
    found = []
    list(search.exhaustive(np.arange(max_size + 1), found))
    return found


def assert_equals_brute_force(x, y, widths, max_size):
    search = SubsetSearch(x, y, widths)
    sizes = range(min(max_size, len(widths)) + 1)
    found = best_subsets(search, sizes[-1])
    assert [len(set(subset)) for subset in found] == list(sizes)
    expected = [
        min(
            literal_refit(x, y, widths, c) for c in itertools.combinations(range(len(widths)), size)
        )
        for size in sizes
    ]
    lengths = residual_lengths(x, y, search.fits(found))
    np.testing.assert_allclose(lengths, expected, rtol=0, atol=1e-9 * np.linalg.norm(y))
    middle = len(sizes) // 2
    list(search.exhaustive(np.array([middle]), found))
    alone = residual_lengths(x, y, search.fits(found))
    np.testing.assert_allclose(alone, expected[middle], rtol=0, atol=1e-9 * np.linalg.norm(y))


small_problems = given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([3, 6, 12, 40]),
    widths=st.lists(st.sampled_from([1, 1, 1, 2, 3]), min_size=1, max_size=8),
)
seeded = settings(derandomize=True, deadline=None, max_examples=15, database=None)


@pytest.mark.parametrize("design", CLEAR_DESIGNS)
@seeded
@small_problems
def test_exhaustive_search_equals_brute_force(design, seed, n, widths):
    x, y = centred_problem(design, seed, n, sum(widths))
    assert_equals_brute_force(x, y, widths, max_size=8 - seed % 2 * (seed % 9))


def test_fourteen_collinear_terms_equal_brute_force():
    x, y = centred_problem(dependent, 1, 20, 14)
    y = y + np.random.default_rng(1).normal(size=20)
    assert_equals_brute_force(x, y, [1] * 14, 14)


@pytest.mark.parametrize("design", CLEAR_DESIGNS)
@seeded
@small_problems
def test_each_step_is_the_best_one(design, seed, n, widths):
    x, y = centred_problem(design, seed, n, sum(widths))
    search, count = SubsetSearch(x, y, widths), len(widths)
    close = {"rtol": 0, "atol": 1e-9 * np.linalg.norm(y)}
    added = search.forward(count)
    expected = [
        min(literal_refit(x, y, widths, [*added[:size], term]) for term in range(count))
        for size in range(len(added))
    ]
    lengths = residual_lengths(x, y, search.nested_fits(added, np.arange(len(added) + 1)))
    np.testing.assert_allclose(lengths[1:], expected, **close)
    np.testing.assert_allclose(lengths[-1], literal_refit(x, y, widths, range(count)), **close)
    kept = search.backward()
    expected = [
        min(literal_refit(x, y, widths, np.delete(kept[:size], place)) for place in range(size))
        for size in range(1, count + 1)
    ]
    lengths = residual_lengths(x, y, search.nested_fits(kept, np.arange(count + 1)))
    np.testing.assert_allclose(lengths[:-1], expected, **close)


def test_ties_between_copies_go_to_the_first():
    x, y = centred_problem(correlated, 8, 30, 7)
    y = y + np.random.default_rng(1).normal(size=30)
    search = SubsetSearch(np.hstack([x, -3 * x]), y, [1] * 14)
    assert max(subset.max() for subset in best_subsets(search, 7)[1:]) < 7
    assert search.forward(14).max() < 7
    assert search.backward()[:7].max() < 7


def test_a_search_in_slices_reports_progress_and_ends_the_same(monkeypatch):
    x, y = centred_problem(spectra, 3, 40, 18)
    search = SubsetSearch(x, y + np.random.default_rng(0).normal(size=40), [1] * 18)
    expected, found = best_subsets(search, 18), []
    monkeypatch.setattr(subset_search, "_SLICE", 5000)
    shares = list(search.exhaustive(np.arange(19), found))
    assert len(shares) > 5
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1
    assert [sorted(subset) for subset in found] == [sorted(subset) for subset in expected]

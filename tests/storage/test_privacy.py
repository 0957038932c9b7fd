"""A model saved without its rows holds no cell, and nothing for a single row or fold."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import scipy

import shrinkstats as ss
from shrinkstats.analysis.new_rows.intervals import fold_errors
from shrinkstats.results.view import view_of
from shrinkstats.storage.archive import read_archive
from tests.simulate import assert_close, table
from tests.storage.families import CALLS, DATA, NEW, answers, fitted, walks
from tests.storage.make_models import MODELS

N_FOLDS = 13
# Terms may keep what they learn, such as knots.
LEARNED = ("/recipe/states", "/recipe/fixed_states")


def numbers_in(value, place=""):
    """Yield every array and float of a file's content, with where it lies."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_in(item, f"{place}/{key}")
    elif isinstance(value, float) or (isinstance(value, np.ndarray) and value.size):
        yield place, np.asarray(value, dtype=float)


@pytest.fixture
def saved(tmp_path):
    def numbers(fit):
        fit.save(tmp_path / "fit.model")
        return dict(numbers_in(read_archive(tmp_path / "fit.model")))

    return numbers


def places_holding(secrets, numbers):
    secrets = np.sort(secrets[np.isfinite(secrets)])
    return [
        place
        for place, values in numbers.items()
        if not any(name in place for name in LEARNED)
        and (secrets.searchsorted(values - 1e-11) < secrets.searchsorted(values + 1e-11)).any()
    ]


def cells_of(data):
    """List the cells, and the points halfway between those of the first, middle and last rows."""
    cells = data.select_dtypes(float).to_numpy()
    three = cells[[0, len(cells) // 2, -1]]
    return np.r_[cells.ravel(), (three + np.roll(three, 1, axis=0)).ravel() / 2]


def fit_of(name, data):
    formula, options = CALLS[name]
    fit = getattr(ss, name)(formula, data, **options | {"cv": data["fold"].to_numpy()})
    answers(fit)
    for member in ("outliers", "get_influence", "get_prediction"):
        with suppress(AttributeError):  # whatever these compute must stay out of the file
            getattr(fit, member)()
    return fit


@pytest.mark.parametrize("name", CALLS)
def test_no_method_saves_a_cell_or_anything_for_a_row_or_fold(name, saved):
    data = DATA.dropna().assign(fold=lambda d: np.arange(len(d)) * 5 % N_FOLDS)
    shuffled = data.sample(frac=1, random_state=0).assign(fold=lambda d: d["fold"] * 7 % N_FOLDS)
    numbers, again = (saved(fit_of(name, rows)) for rows in (data, shuffled))
    assert not places_holding(cells_of(data), numbers)
    # Whatever belongs to one row or fold moves when they are put in another order.
    assert numbers.keys() == again.keys()
    for place in [place for place in numbers if not place.startswith("/recipe/layout")]:
        values = numbers[place]
        size = np.abs(values[np.isfinite(values)]).max(initial=1)
        np.testing.assert_allclose(abs(again[place]), abs(values), 0, 1e-5 * size, err_msg=place)


@pytest.mark.parametrize("name", ["ols", "ridge", "pls", "lasso", "plsda", "simca"])
def test_no_weight_is_saved(name, saved):
    formula = f"{CALLS[name][0].split('~')[0]} ~ x0 + x1 + x3"
    numbers = saved(getattr(ss, name)(formula, DATA, weights="w"))
    assert not places_holding(np.r_[DATA["w"], 1 / DATA["w"], DATA["w"] ** 0.5], numbers)


def test_series_save_no_cell(saved):
    numbers = saved(fitted("johansen"))
    assert not places_holding(np.r_[walks(), walks().diff()].ravel(), numbers)
    assert max(max(values.shape, default=0) for values in numbers.values()) < len(walks()) / 2


def rows_from_deletions(array, coefficients, products):
    """Solve for rows: leaving out x moves ridge's coefficients along (X'X + δI)⁻¹ (1, x)."""
    with np.errstate(all="ignore"):
        for moves in (array - coefficients, array):
            pulled = moves @ products
            yield from pulled[:, 1:] / pulled[:, :1]


def count_found(guesses, x):
    guesses = np.array(list(guesses)).reshape(-1, x.shape[1])
    return sum(np.isclose(guesses, row, atol=1e-6).all(axis=1).any() for row in x)


@pytest.mark.parametrize("p", [4, 45])
def test_the_rows_cannot_be_solved_for_from_the_folds(p, saved):
    data = table(30, p)
    fit, x = ss.ridge("y ~ .", data, standardize=False), data.drop(columns="y").to_numpy()
    with_constant = np.c_[np.ones(30), x]
    products = with_constant.T @ with_constant + fit.tuning["delta"] * np.diag([0] + [1] * p)

    def attack(arrays):
        for array in arrays:
            for axis in np.flatnonzero(np.array(array.shape) == p + 1):
                vectors = np.moveaxis(array, axis, -1).reshape(-1, p + 1)
                yield from rows_from_deletions(vectors, fit.params.to_numpy(), products)

    assert count_found(attack([fold_errors(view_of(fit).analysis).coefficients]), x) == 30
    assert count_found(attack(saved(fit).values()), x) == 0


def test_wide_rows_can_be_mixed_without_changing_the_directions(saved):
    data = table(20, 50)
    about_mean = scipy.linalg.null_space(np.ones((1, 20)))
    turn = about_mean @ scipy.stats.ortho_group.rvs(19, random_state=0) @ about_mean.T
    mixed = pd.DataFrame(turn @ data.to_numpy(), columns=data.columns) + data.mean()
    numbers, other = (saved(ss.ridge("y ~ .", rows, delta=3)) for rows in (data, mixed))
    by_predictor = [place for place, values in numbers.items() if {50, 51} & set(values.shape)]
    assert any("directions" in place for place in by_predictor)
    for place in by_predictor:
        np.testing.assert_allclose(abs(other[place]), abs(numbers[place]), 0, 1e-8, err_msg=place)


def test_a_wide_factor_model_saves_nothing_that_resembles_a_row(saved, tmp_path):
    x = np.random.default_rng(0).standard_normal((25, 400))
    fit = ss.pls("y ~ x", {"x": x, "y": x[:, :40].sum(axis=1)}, ncomp=2)

    def likeness(vectors):
        return np.abs(np.corrcoef(vectors, x - x.mean(axis=0))[:-25, -25:]).max()

    # The covariance's leading eigenvectors are nearly the most influential rows.
    assert likeness(np.linalg.eigh(fit.cov_params().iloc[1:, 1:])[1].T[-5:]) > 0.9
    for values in saved(fit).values():
        for axis in np.flatnonzero(np.isin(values.shape, (400, 401))):
            vectors = np.moveaxis(values, axis, -1).reshape(-1, values.shape[axis])[:, -400:]
            assert not np.ptp(vectors) or likeness(vectors) < 0.7
    loaded = ss.load(tmp_path / "fit.model")
    pd.testing.assert_frame_equal(loaded.conf_int(), fit.conf_int(), check_exact=True)
    with pytest.raises(ss.UnavailableError, match="data=True"):
        loaded.cov_params()


@pytest.mark.parametrize("name", ["ols", "ridge", "pls", "lasso", "plsda", "simca"])
def test_a_file_of_format_1_is_saved_again_without_its_secrets(name, saved, tmp_path):
    path = MODELS / "0.1.0" / ("ridge.model" if name == "ridge" else f"{name}.rows.model")
    old = ss.load(path)
    numbers, data = saved(old), view_of(old).analysis.study.design.table
    assert not places_holding(cells_of(data), numbers)
    assert not [place for place in numbers if "/fold_" in place or "/nested/" in place]
    again = ss.load(tmp_path / "fit.model")
    pd.testing.assert_frame_equal(*(pd.DataFrame(fit.predict(NEW)) for fit in (again, old)))


def test_a_file_of_format_1_keeps_its_intervals_only_with_its_rows(tmp_path):
    old = ss.load(MODELS / "0.1.0" / "lasso.rows.model")
    frame = old.get_prediction(NEW).summary_frame().dropna(subset="mean")
    old.save(tmp_path / "fit.model", data=True)
    kept = ss.load(tmp_path / "fit.model").get_prediction(NEW).summary_frame().dropna(subset="mean")
    pd.testing.assert_frame_equal(kept, frame)
    old.save(tmp_path / "fit.model")
    bare = ss.load(tmp_path / "fit.model")
    limits = bare.get_prediction(NEW).summary_frame().dropna(subset="mean")
    assert (set(frame["method"]), set(limits["method"])) == ({"CV+"}, {"held-out quantile"})
    assert_close(limits["obs_ci_upper"], frame["obs_ci_upper"], 0.2)
    with pytest.raises(ss.UnavailableError, match="data=True"):
        bare.get_prediction(NEW, method="jackknife+")

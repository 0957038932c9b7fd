"""A saved binomial or Poisson model holds nothing of any one row."""

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.storage.archive import read_archive
from tests.generalized.test_fits import both_families, simulated
from tests.storage.test_privacy import cells_of, numbers_in, places_holding


@both_families
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_no_cell_is_saved_and_nothing_moves_with_the_rows(family, grouped, method, tmp_path):
    def saved(rows):
        options = {"groups": "site"} if grouped else {}
        fit = getattr(ss, method)("y ~ x0 + x1 + x2", rows, family=family, cv="fold", **options)
        fit.summary()
        fit.save(tmp_path / "fit.model")
        return dict(numbers_in(read_archive(tmp_path / "fit.model")))

    data = simulated(family).assign(site=np.arange(120) % 12, fold=np.arange(120) % 3)
    numbers, again = saved(data), saved(data.sample(frac=1, random_state=0))
    assert not places_holding(cells_of(data), numbers)
    for place in [place for place in numbers if not place.startswith("/recipe/layout")]:
        size = np.abs(numbers[place][np.isfinite(numbers[place])]).max(initial=1)
        np.testing.assert_allclose(
            abs(again[place]), abs(numbers[place]), 0, 1e-5 * size, err_msg=place
        )


def test_a_series_without_dates_is_pointed_out_and_stays_so(tmp_path):
    random = np.random.default_rng(0)
    x = random.standard_normal(200)
    data = {"x": x, "y": random.poisson(np.exp(3 + 0.2 * x + np.sin(np.arange(200) / 10)))}
    fit = ss.ridge("y ~ x", data, family="poisson")
    fit.save(tmp_path / "fit.model")
    for each in (fit, ss.load(tmp_path / "fit.model"), ss.compare("y ~ x", data, family="poisson")):
        assert "Neighbouring rows" in str(each.summary())
    order = random.permutation(200)
    shuffled = ss.ridge("y ~ x", {name: data[name][order] for name in data}, family="poisson")
    assert "Neighbouring rows" not in str(shuffled.summary())

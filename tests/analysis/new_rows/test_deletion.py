"""Large calibrations are measured from one decomposition; literal refits must agree."""

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.analysis.new_rows import deletion
from tests.simulate import assert_close


def simulated(kind, n=220, p=1100):
    random = np.random.default_rng(0)
    if kind == "genotypes":
        x = random.binomial(2, random.uniform(0.02, 0.5, p), (n, p)).astype(float)
    else:
        x = random.standard_normal((n, p)).cumsum(axis=1) + 50
    y = x[:, ::200].sum(axis=1)
    return {"x": x, "y": y / y.std() + 0.3 * random.standard_normal(n), "w": np.linspace(1, 3, n)}


def both_ways(monkeypatch, method, data, **options):
    def judged():
        fit = method("y ~ x", data, cv=5, **options)
        return fit, fit.outliers(), fit.get_prediction(method="held-out").conf_int(obs=True)

    fit, *quick = judged()
    assert deletion.deleted_folds(fit._analysis, 1.0)
    assert_close(fit.contributions(3).sum(), quick[0].loc[3, ["t2", "q"]])
    monkeypatch.setattr(deletion, "_LEAST_WORK", np.inf)
    return zip(quick, judged()[1:], strict=True)


@pytest.mark.parametrize("kind", ["genotypes", "spectra"])
@pytest.mark.parametrize("options", [{"weights": "w"}, {"split": "forward"}])
@pytest.mark.parametrize("shape", [(220, 1100), (450, 360)])
def test_at_fixed_scales_it_equals_literal_refits(monkeypatch, kind, options, shape):
    data, options = simulated(kind, *shape), options | {"delta": 30, "standardize": False}
    (quick, literal), limits = both_ways(monkeypatch, ss.ridge, data, **options)
    for name in ("t2", "q", "q_limit"):
        assert_close(quick[name], literal[name], 1e-6)
    assert_close(*limits)


@pytest.mark.parametrize("kind", ["genotypes", "spectra"])
def test_standardized_columns_get_nearly_the_same_limits(monkeypatch, kind):
    (quick, literal), limits = both_ways(monkeypatch, ss.ridge, simulated(kind), delta=30)
    for name in ("t2", "q"):
        assert (
            abs(quick[f"{name}_limit"] - literal[f"{name}_limit"]).max() < literal[name].std() / 2
        )
    np.testing.assert_allclose(*map(np.diff, limits), rtol=0.05)


def test_a_fit_through_every_row_gets_its_intervals_too(monkeypatch):
    _, limits = both_ways(monkeypatch, ss.ridge, simulated("spectra"), delta=0.0, standardize=False)
    assert_close(*map(np.diff, limits), 2e-3)


@pytest.mark.parametrize(("n", "p", "delta"), [(100, 2000, 10), (220, 1100, 1e5), (600, 150, 1e6)])
def test_many_unrelated_columns_do_not_make_every_new_row_an_outlier(n, p, delta):
    data = simulated("genotypes", n + 1000, p)
    fit = ss.ridge("y ~ x", {name: values[:n] for name, values in data.items()}, delta=delta)
    assert 0.01 < (fit.outliers({"x": data["x"][n:]})["outlier"] != "none").mean() < 0.08

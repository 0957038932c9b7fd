"""baseline, normalize, emsc, resample and gap_derivative, each against its definition."""

import numpy as np
import pandas as pd
import pytest
from pybaselines import Baseline
from scipy.interpolate import CubicSpline

import shrinkstats as ss
from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula import Recipe
from shrinkstats.formula.pretreatments import BASELINES
from tests.formula.common import build, spectra

DATA = spectra(p=41)
X, AXIS, ALL = DATA.drop(columns="y").to_numpy(), 900.0 + 2 * np.arange(41), "cols(900, 980)"


def treated(call, data=DATA, **context):
    design = build("y ~ " + call.replace("X", ALL), data, context=context)
    loaded = Recipe.from_state(design.recipe.to_state())
    np.testing.assert_allclose(loaded.transform(data.iloc[3:5]).x, design.x[3:5], atol=1e-12)
    return design


@pytest.mark.filterwarnings("ignore:almost all baseline points")
@pytest.mark.parametrize("method", BASELINES)
def test_baseline_is_that_of_pybaselines(method):
    settings = {"asls": {"lam": 1e3, "p": 0.05}, "modpoly": {"poly_order": 1}}.get(method, {})
    written = "".join(f", {name}={value}" for name, value in settings.items())
    expected = [row - getattr(Baseline(AXIS), method)(row, **settings)[0] for row in X[:6]]
    design = treated(f'baseline(X, "{method}"{written})', DATA.iloc[:6])
    np.testing.assert_allclose(design.x, expected, atol=1e-10)
    np.testing.assert_array_equal(design.recipe.axis, AXIS)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", X / np.sqrt((X**2).sum(axis=1))[:, None]),
        (', "area"', X / X.sum(axis=1)[:, None]),
        (', "max"', X / X.max(axis=1)[:, None]),
        (', "minmax"', (X - X.min(axis=1)[:, None]) / np.ptp(X, axis=1)[:, None]),
        (', "peak", at=910.4', X / X[:, [5]]),
    ],
)
def test_normalize(arguments, expected):
    np.testing.assert_allclose(treated(f"normalize(X{arguments})").x, expected)


def test_emsc_is_a_regression_on_the_training_mean():
    water, train = np.cos(AXIS / 5), np.arange(12)
    terms = np.column_stack([X[train].mean(axis=0), np.vander(AXIS - 940, 3), water])
    fitted = np.linalg.lstsq(terms, X.T)[0]
    expected = (X - (terms[:, 1:] @ fitted[1:]).T) / fitted[0][:, None]
    design = treated("emsc(X, interferents=water)", water=water)
    np.testing.assert_allclose(design.relearn(train)[1], expected, atol=1e-9)
    np.testing.assert_allclose(treated("emsc(X, 0)").x, treated("msc(X)").x)


def test_a_baseline_inside_a_learned_term_is_the_same_in_folds():
    train, call = np.arange(12), "msc(baseline(X, lam=100))"
    expected = treated(call, DATA.iloc[train]).recipe.transform(DATA).x
    np.testing.assert_allclose(treated(call).relearn(train)[1], expected)


@pytest.mark.parametrize(
    ("arguments", "weights"),
    [
        ("1", np.array([-1, 0, 1]) / 2),
        ("1, gap=1, segment=3", np.array([-1, -1, -1, 0, 1, 1, 1]) / 12),
        ("2, gap=3, delta=2", np.array([1, 0, 0, 0, -2, 0, 0, 0, 1]) / 64),
    ],
)
def test_gap_derivative(arguments, weights):
    design, half = treated(f"gap_derivative(X, {arguments})"), len(weights) // 2
    np.testing.assert_allclose(design.x, [np.correlate(row, weights) for row in X], atol=1e-14)
    np.testing.assert_array_equal(design.recipe.axis, AXIS[half:-half])


@pytest.mark.parametrize(
    ("call", "axis"),
    [
        ("resample(X, 905, 975, 7)", np.arange(905, 976, 7)),
        ("resample(X, step=7)", np.arange(903, 981, 7)),
        ("resample(X, c(901.5, 950))", [901.5, 950]),
        ("resample(X - cols(920, 960), 5)", [900, 905, 910, 915, 965, 970, 975, 980]),
        ("resample(X, 5) - cols(920, 960)", [900, 905, 910, 915, 965, 970, 975, 980]),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_resample(call, axis, direction):
    design = treated(call, DATA.iloc[:, ::direction])
    np.testing.assert_allclose(design.x, [np.interp(axis, AXIS, row) for row in X])
    np.testing.assert_array_equal(design.recipe.axis, axis)


def test_cubic_resampling():
    expected = CubicSpline(AXIS, X, axis=1)(np.arange(900, 981, 5))
    np.testing.assert_allclose(treated('resample(X, 5, method="cubic")').x, expected)


def test_a_resampled_fit_takes_spectra_on_another_axis(tmp_path):
    fit = ss.pls(f"y ~ diff(resample({ALL} - cols(930, 940), 904, 976, 4))", DATA, ncomp=3)
    axis = np.arange(979, 900, -1.0)
    other = pd.DataFrame([np.interp(axis, AXIS, row) for row in X], columns=axis + 1e-7)
    fit.save(tmp_path / "model")
    for model in (fit, ss.load(tmp_path / "model")):
        np.testing.assert_allclose(model.predict(other), fit.fittedvalues, atol=1e-6)
        assert np.isfinite(model.get_prediction(other).summary_frame()["obs_ci_lower"]).all()
        assert len(model.outliers(other)) == len(X)
    with pytest.raises(DataError, match="cover only"):
        fit.predict(other.iloc[:, 10:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('baseline(X, "als")', "one of 'asls'"),
        ("baseline(X, lambda_=5)", "asls takes lam"),
        ("baseline(X, p=2)", "between 0 and 1"),
        ('normalize(X, "peak")', "go together"),
        ('normalize(X, "peak", at=5)', "not among the wavelengths"),
        ("emsc(X, reference=flat)", "independent"),
        ("resample(X, 800, 950, 2)", "cover only 900 to 980"),
        ("resample(X, 1e-9)", "longer step"),
        ("resample(X)", "positive step"),
        ("gap_derivative(X, gap=2)", "odd"),
        ("gap_derivative(X, 2, gap=21)", "spans 45"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(FormulaError, match=message):
        treated(call, flat=np.ones(41))


@pytest.mark.parametrize("call", ['normalize(snv(X), "sum")', "emsc(X * 0 + 1, reference=r)"])
def test_dividing_by_rounding_is_refused(call):
    with pytest.raises(DataError, match="not finite"):
        treated(call, r=X[0])

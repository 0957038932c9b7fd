"""Joining and cutting ranges of a spectrum, and the rank of what pretreatments make."""

import numpy as np
import pytest
from scipy.signal import savgol_filter

import shrinkstats as ss
from shrinkstats.errors import FormulaError, ShrinkstatsWarning
from shrinkstats.formula import Recipe
from tests.formula.common import build, names, spectra, table

DATA = spectra(p=30)
X = DATA.drop(columns="y").to_numpy()
ALL, LOW, HIGH = "cols(900, 958)", "cols(900, 918)", "cols(940, 958)"
ENDS = np.r_[0:10, 20:30]


def snv(x):
    return (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True)


def slopes(x):
    return np.hstack([savgol_filter(part, 5, 2, 1) for part in np.hsplit(x, 2)])


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (f"snv({ALL}) - cols(920, 938)", snv(X)[:, ENDS]),
        (f"log({ALL}) - cols(920, 930) - cols(932, 938)", np.log(X)[:, ENDS]),
        (f"snv({LOW} + {HIGH})", snv(X[:, ENDS])),
        (f"snv({HIGH} + {LOW} + cols(902, 906))", snv(X[:, ENDS])),
        ("snv(. - cols(920, 936) - `938`)", snv(X[:, ENDS])),
        (f"snv({ALL} - (cols(920, 930) + cols(932, 938)))", snv(X[:, ENDS])),
        (f"savgol({LOW} + {HIGH}, 5, 2, deriv=1)", slopes(X[:, ENDS])),
        (f"savgol(snv({ALL} - cols(920, 938)), 5, 2, deriv=1)", slopes(snv(X[:, ENDS]))),
        (f"savgol(snv({ALL}) - cols(920, 938), 5, 2, deriv=1)", slopes(snv(X)[:, ENDS])),
        (
            f"savgol(snv({LOW}) + snv({HIGH}), 5, 2, deriv=1)",
            slopes(np.hstack([snv(X[:, :10]), snv(X[:, 20:])])),
        ),
        (f"cols(snv({ALL}), 900, 918) + cols(snv({ALL}), 958, 940)", snv(X)[:, ENDS]),
    ],
)
def test_signs_join_and_remove_channels(terms, expected):
    design = build(f"y ~ {terms}", DATA)
    np.testing.assert_allclose(design.x, expected, atol=1e-12)
    np.testing.assert_array_equal(design.recipe.axis, 900 + 2 * ENDS)
    assert not design.notes
    loaded = Recipe.from_state(design.recipe.to_state())
    np.testing.assert_allclose(loaded.transform(DATA).x, expected, atol=1e-12)


def test_differences_do_not_cross_a_gap():
    design = build(f"y ~ diff({LOW} + {HIGH})", DATA)
    np.testing.assert_array_equal(design.x, np.hstack([np.diff(X[:, :10]), np.diff(X[:, 20:])]))
    assert list(design.recipe.names[8:10]) == ["diff[918]", "diff[942]"]


def test_a_cut_spectrum_is_still_learned_in_each_fold():
    train = np.arange(12)
    whole, cut = (build(f"y ~ msc({ALL}){less}", DATA) for less in ("", " - cols(920, 938)"))
    np.testing.assert_array_equal(cut.relearn(train)[1], whole.relearn(train)[1][:, ENDS])


def test_subtraction_takes_raw_columns_before_pretreated_ones():
    assert names(f"y ~ . + snv({LOW}) - {ALL}", DATA) == [f"snv[{900 + 2 * k}]" for k in range(10)]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (f"msc({LOW} - `958`, r)", X[:, :10] - X[:, 29:]),
        (f"msc(I({LOW} - {HIGH}), r)", X[:, :10] - X[:, 20:]),
        (f"msc({LOW} - snv({LOW}), r)", X[:, :10] - snv(X[:, :10])),
    ],
)
def test_other_signs_are_arithmetic(terms, expected):
    context = {"r": np.arange(10.0)}
    direct = build("y ~ msc(X, r)", {"y": DATA["y"], "X": expected}, context=context)
    np.testing.assert_allclose(build(f"y ~ {terms}", DATA, context=context).x, direct.x)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (f"snv({LOW} - {HIGH})", r"write I\("),
        (f"snv({LOW} - {ALL})", "no columns"),
        (f"snv({LOW}) - {ALL}", "no channel is left"),
        (f"savgol({LOW} + cols(950, 954), 5)", "from 950 to 954 has 3"),
        (f"cols(snv({LOW}), 940, 950)", "they run from 900 to 918"),
    ],
)
def test_impossible_cuts_are_refused(terms, message):
    with pytest.raises(FormulaError, match=message):
        build(f"y ~ {terms}", DATA)


@pytest.mark.parametrize(
    "terms", ["x - z", "log(x) - x", "x + z - x:z", "x + z - (z + w)", "x - z + z", "x - log(x)"]
)
def test_subtracting_what_is_absent_warns(terms):
    with pytest.warns(ShrinkstatsWarning, match="removes nothing"):
        build(f"y ~ {terms}", table())


def test_subtracting_what_was_set_aside_is_quiet():
    assert names("y ~ . - y - g - h - 1", table(), extras={"groups": "g"}) == ["x", "z", "w"]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("terms", "rank"),
    [
        ("snv(X)", 9),
        ("detrend(X)", 8),
        ("detrend(snv(X), 2)", 7),
        ("msc(X)", 8),
        ("savgol(X, 7, 3, deriv=2)", 6),
        ("snv(savgol(X, 7, 2))", 7),
        ("diff(savgol(X, 7, 2), 2)", 6),
        ("msc(savgol(X, 7, 2, deriv=1))", 4),
    ],
)
def test_rounding_in_a_pretreatment_adds_no_rank(terms, rank, standardize):
    meats, formula = ss.datasets.tecator(), "fat ~ " + terms.replace("X", "cols(850, 868.18)")
    folds = np.arange(len(meats)) % 3
    fit = ss.ols(formula, meats, cv=folds, standardize=standardize)
    assert fit.df_model == rank
    # Least squares on that many principal components, learned anew in each fold, is the same fit.
    errors = []
    for fold in range(3):
        train, test = meats[folds != fold], meats[folds == fold]
        design = build(formula, train)
        center = design.x.mean(axis=0)
        u, d, vt = np.linalg.svd(design.x - center, full_matrices=False)
        slopes = vt[:rank].T / d[:rank] @ u[:, :rank].T @ (train["fat"] - train["fat"].mean())
        predicted = train["fat"].mean() + (design.recipe.transform(test).x - center) @ slopes
        errors += list(test["fat"] - predicted)
    for other in (fit, ss.pls(formula, meats, ncomp=rank, cv=folds, standardize=standardize)):
        assert other.rmse_cv == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-6)


def test_an_unpenalized_lasso_does_not_fit_the_rounding_of_a_derivative():
    meats, formula = ss.datasets.tecator(), "fat ~ savgol(cols(850, 868.18), 7, 3, deriv=2)"
    expected = ss.ols(formula, meats).rsquared
    assert ss.lasso(formula, meats, lam=0).rsquared == pytest.approx(expected, rel=1e-8)


DOSES = table(10).assign(x=[0, 0, 0, 1, 1, 1, 2, 2, 2, 4])


def test_a_fold_with_too_few_doses_fits_the_polynomial_that_it_can():
    x, y = DOSES["x"].to_numpy(), DOSES["y"].to_numpy()
    errors = []
    for row in range(10):
        rest = np.arange(10) != row
        curve = np.polyfit(x[rest], y[rest], len(set(x[rest])) - 1)
        errors.append(y[row] - np.polyval(curve, x[row]))
    fit = ss.ols("y ~ poly(x, 3)", DOSES)
    assert fit.rmse_cv == pytest.approx(np.sqrt(np.mean(np.square(errors))))


@pytest.mark.parametrize("method", [ss.ols, ss.ridge, ss.pls])
@pytest.mark.parametrize(
    "term",
    [
        "poly(x, 3)",
        "poly(x, 3):h",
        "poly(x > 3, 1)",
        "ns(x, 3)",
        "ns(x, knots=3)",
        "bs(x, knots=c(1, 3))",
        "cr(x, 3)",
        "sqrt(max(x) - x)",
    ],
)
def test_a_term_that_one_fold_cannot_learn_still_has_a_summary(method, term):
    fit = method(f"y ~ z + {term}", DOSES)
    assert np.isfinite(fit.rsquared_cv)
    assert "Observations" in str(fit.summary())
    assert np.isfinite(fit.get_prediction(DOSES).summary_frame()["mean"]).all()

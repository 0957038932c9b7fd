import numpy as np
import pandas as pd
import pytest
import scipy.signal
import scipy.stats
from numpy.testing import assert_allclose

from shrinkstats.errors import DataError, FormulaError
from tests.formula.common import build, spectra

DATA = spectra()
X = DATA.drop(columns="y").to_numpy()
AXIS = np.arange(900.0, 930, 2)


def corrected(rows, reference):
    lines = [np.polyfit(reference, row, 1) for row in rows]
    return np.array([(row - a) / b for row, (b, a) in zip(rows, lines, strict=True)])


def residuals(rows, axis, order):
    fits = [np.polynomial.Polynomial.fit(axis, row, order)(axis) for row in rows]
    return rows - np.array(fits)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("snv(.)", scipy.stats.zscore(X, axis=1, ddof=1)),
        ("msc(.)", corrected(X, X.mean(axis=0))),
        ("msc(., reference=first)", corrected(X, X[0])),
        ("savgol(., 7, 3, deriv=2)", scipy.signal.savgol_filter(X, 7, 3, 2)),
        ("diff(., 2)", X[:, 2:] - 2 * X[:, 1:-1] + X[:, :-2]),
        ("detrend(.)", scipy.signal.detrend(X)),
        ("detrend(., order=2)", residuals(X, AXIS, 2)),
        ("diff(snv(-log10(.)))", np.diff(scipy.stats.zscore(-np.log10(X), axis=1, ddof=1))),
    ],
)
def test_values_and_wavelengths(term, expected):
    design = build(f"y ~ {term}", DATA, context={"first": X[0]})
    assert_allclose(design.x, expected, atol=1e-11)
    assert_allclose(design.recipe.axis, AXIS[-expected.shape[1] :])
    assert design.recipe.names[-1] == f"{term.partition('(')[0]}[928]"
    assert design.recipe.learns == (term == "msc(.)")
    assert design.notes == ()
    assert_allclose(design.recipe.transform(DATA.iloc[3:4, ::-1]).x, expected[3:4], atol=1e-11)


def test_the_derivative_of_a_parabola():
    data = pd.DataFrame([(AXIS - 900) ** 2] * 2, columns=AXIS).assign(y=1)
    assert_allclose(
        build("y ~ savgol(., 5, 2, 1, delta=2)", data).x[0], 2 * (AXIS - 900), atol=1e-9
    )


def test_an_uneven_or_falling_axis_is_noted():
    assert "from 2 to 4" in str(build("y ~ savgol(., 5)", DATA.drop(columns="910")).notes[0])
    assert "falling axis" in str(build("y ~ diff(.)", DATA.iloc[:, ::-1]).notes[0])


def test_relearning_uses_the_training_rows_alone():
    recipe, x = build("y ~ diff(msc(.))", DATA).relearn(np.arange(8))
    assert_allclose(x, np.diff(corrected(X, X[:8].mean(axis=0))), atol=1e-11)
    assert_allclose(recipe.transform(DATA).x, x, atol=1e-13)


@pytest.mark.parametrize("term", ["snv(.)", "msc(.)", "savgol(log(.), 5)", "detrend(log(.))"])
def test_a_bad_spectrum_spoils_only_itself(term):
    bad = DATA.copy()
    bad.iloc[2] = 0.0 if "log" in term else 0.1
    with pytest.raises(DataError, match="not finite in row 2"):
        build(f"y ~ {term}", bad)
    design = build(f"y ~ {term}", DATA)
    new = design.recipe.transform(bad)
    assert np.flatnonzero(~new.complete).tolist() == [2]
    assert_allclose(new.x[new.complete], np.delete(design.x, 2, axis=0), atol=1e-12)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("snv(`900`)", "along each row"),
        ("savgol(., 4)", "odd"),
        ("savgol(., 21)", "from 3 to 15"),
        ("savgol(., 5, 2, 3)", "deriv"),
        ("savgol(., widow=5)", "widow"),
        ("diff(., 15)", "order"),
        ("msc(center(.))", "flat"),
    ],
)
def test_bad_arguments(term, message):
    with pytest.raises(FormulaError, match=message):
        build(f"y ~ {term}", DATA)


CENSORED = pd.DataFrame(
    {
        "y": [1, 2, 4, 3, 5],
        "Cu": ["0.4", "<0.20", " < 0,1", "0,7", None],
        "Zn": ["< LOD", 2, "n.d.", "<0.3", "ND"],
        "limit": [1, 1, 2, 2, 2],
    }
)


def test_substitution_below_the_detection_limit():
    design = build("y ~ lod(Cu) + log(lod(Zn, limit, fraction=1))", CENSORED)
    assert_allclose(design.x, np.column_stack([[0.4, 0.1, 0.05, 0.7], np.log([1, 2, 2, 0.3])]))
    assert [str(note).partition(" values")[0] for note in design.notes[1:]] == [
        "lod(Cu): 2 of 4",
        "lod(Zn, limit, fraction=1): 3 of 4",
    ]
    design = build("y ~ lod(cols(Cu, Zn), limit=0.5)", CENSORED)
    assert list(design.recipe.names) == ["lod[Cu]", "lod[Zn]"]
    assert design.recipe.transform({"Cu": 0.3, "Zn": "<LOQ"}).x.tolist() == [[0.3, 0.25]]


def test_cells_that_cannot_be_substituted():
    with pytest.raises(FormulaError, match=r"'< LOD' \(row 0\).*limit="):
        build("y ~ lod(Zn)", CENSORED)
    for cell in [">10", "1.234", "broken"]:
        with pytest.raises(DataError, match=rf"'{cell}' \(row 0\)"):
            build("y ~ lod(Cu)", CENSORED.replace({"0.4": cell}))

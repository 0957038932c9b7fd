"""statsmodels' side-by-side table takes any mix of fits."""

import statsmodels.formula.api as smf
from statsmodels.iolib.summary2 import summary_col

import shrinkstats as ss
from tests.simulate import table

DATA = table(60, 3, responses=("y", "z"))
FORMULA = "y ~ x0 + x1 + x2"


def test_least_squares_gives_the_column_that_statsmodels_own_fit_does():
    fits = [ss.ols(FORMULA, DATA), smf.ols(FORMULA, DATA).fit()]
    cells = summary_col(fits, stars=True, info_dict={"n": lambda fit: f"{fit.nobs:.0f}"}).tables[0]
    assert cells.iloc[:, 0].tolist() == cells.iloc[:, 1].tolist()
    assert "***" in cells.iloc[0, 0]


def test_shrunk_fits_show_their_coefficients_and_no_stars(tmp_path):
    ss.ridge(FORMULA, DATA).save(tmp_path / "ridge.model")
    fits = {
        "ridge": ss.load(tmp_path / "ridge.model"),
        "pls": ss.pls("y ~ x0 + x1", DATA),
        "lasso": ss.lasso(FORMULA, DATA),
        "subset": ss.best_subset(FORMULA, DATA),
        "rrr": ss.rrr("y + z ~ x0 + x1 + x2", DATA)["z"],
    }
    summary = summary_col(list(fits.values()), model_names=list(fits), stars=True)
    cells = summary.tables[0]
    for name, fit in fits.items():
        assert cells.loc["x0", name] == f"{fit.params['x0']:.4f}"
        assert cells.loc["R-squared", name] == f"{fit.rsquared:.4f}"
    assert cells.loc["x2", "pls"] == ""
    assert "lasso" in summary.as_latex()

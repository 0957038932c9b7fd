"""Formulas as the fitting functions use them."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import shrinkstats as ss
from tests.formula.common import spectra, table
from tests.formula.test_misread_files import CLEAN, SEMICOLONS

DATA = table()


@pytest.mark.parametrize(
    ("method", "formula", "data", "tuning"),
    [
        (ss.pls, "y ~ savgol(msc(cols(900, 928)), 5, 2, 1)", spectra(), {"ncomp": 2}),
        (ss.ridge, "y ~ msc(snv(.))", spectra(), {"delta": 0.1, "standardize": False}),
        (ss.ridge, "y ~ poly(x, 3) + bs(z, 4) + g + offset(w)", DATA, {"delta": 2}),
    ],
)
def test_cross_validation_equals_literal_refits(method, formula, data, tuning):
    folds = np.arange(len(data)) % 4
    literal = pd.concat(
        method(formula, data[folds != fold], **tuning).predict(data[folds == fold])
        for fold in range(4)
    )
    held_out = method(formula, data, cv=folds, **tuning).cv.predictions
    assert_allclose(np.ravel(held_out), literal.sort_index(), rtol=1e-8)


def test_least_squares_equals_statsmodels():
    fit = ss.ols("log(y) ~ g * x + I(z^2) + offset(w)", DATA)
    peer = smf.ols("I(np.log(y) - w) ~ g * x + I(z**2)", DATA).fit()
    expected = peer.params.rename({"I(z ** 2)": "I(z^2)"})
    assert_allclose(fit.params, expected[fit.params.index], rtol=1e-9)
    new = table(5, seed=1)
    assert_allclose(fit.predict(new), peer.predict(new) + new.w, rtol=1e-9)


def test_the_summary_counts_substitutions():
    data = DATA.assign(x=DATA.x.astype(object).mask(DATA.index < 3, "<0.5"))
    fit = ss.ridge("y ~ lod(x) + z", data, delta=1)
    by_hand = ss.ridge("y ~ x + z", DATA.assign(x=DATA.x.mask(DATA.index < 3, 0.25)), delta=1)
    assert_allclose(fit.params, by_hand.params)
    assert "lod(x): 3 of 24 values" in str(fit.summary())


@pytest.mark.parametrize("formula", ["tox ~ pH + Cu + site", "tox ~ ."])
def test_following_the_errors_leads_to_the_clean_fit(formula):
    def fit(text, **options):
        return ss.ridge(formula, pd.read_csv(io.StringIO(text), **options), delta=1)

    text, options = "Survey;;;\n" + SEMICOLONS, {"sep": ";"}
    for advice, change in [
        ("skiprows=1", {"skiprows": 1}),
        ('decimal=","', {"decimal": ","}),
    ]:
        with pytest.raises(ss.ShrinkstatsError, match=advice):
            fit(text, **options)
        options |= change
    assert_allclose(fit(text, **options).params, fit(CLEAN).params)

"""The methods paragraph tells every pretreatment, with its settings, in order."""

import re

import pytest

import shrinkstats as ss
from shrinkstats.formula.functions import PRETREATMENTS
from shrinkstats.reports.paragraph import regression_paragraph
from tests.formula.common import spectra

CASES = {
    "savgol(snv(X), 7, 2, deriv=1)": "900 to 958.*normal variates.*then.*first deriv.* 7 p",
    "diff(msc(X), 2)": "scatter correction against the mean.*then differenced.*2 times",
    "detrend(log(X), 2) - cols(910, 920)": r"values of log.*order 2, then.*6 channels from 910",
    "emsc(X - cols(910, 920), 1)": "900 to 908 and 922 to 958.*extended.*order 1",
    "baseline(X, p=0.05)": r"asymmetric least squares.*lam = 1e\+06 and p = 0.05",
    'cols(normalize(X, "l1"), 910, 930)': "unit sum of absolute values, then.*from 910 to 930",
    "gap_derivative(resample(X, 3), 2, 3)": "linear.*steps of 3, then.*second.*gap of 3",
    "diff(snv(cols(900, 910)) + cols(940, 958))": "had been converted.*were joined, then",
}


@pytest.mark.parametrize(("terms", "words"), CASES.items())
def test_pretreatments_are_told_in_words(terms, words):
    fit = ss.pls("y ~ " + terms.replace("X", "cols(900, 958)"), spectra(p=30), ncomp=1, cv=False)
    assert re.search(words, regression_paragraph(fit))


def test_every_pretreatment_is_among_the_cases():
    assert set(PRETREATMENTS) <= set(re.findall(r"\w+", " ".join(CASES)))

"""Work that is shared between folds, or between a fit and its summary, changes no answer."""

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.analysis.new_rows.distances import held_out_distances, metric
from shrinkstats.validation import crossval
from tests.simulate import table


@pytest.mark.parametrize("method", [ss.ridge, ss.pls, ss.lasso, ss.continuum])
def test_a_summary_takes_the_folds_errors_from_the_tuning(method, monkeypatch):
    data = table(60, 12)
    fit, forgetful = method("y ~ .", data, cv=5), method("y ~ .", data, cv=5)
    forgetful._analysis.study.plans[0].scored.clear()
    expected = forgetful.rsquared_nested
    asked, original = [], crossval._fitted_errors
    monkeypatch.setattr(crossval, "_fitted_errors", lambda *a: asked.append(a[1]) or original(*a))
    fit.summary()
    assert fit._analysis.model not in asked
    assert fit.rsquared_nested == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("shape", [(60, 12), (40, 900)])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        (ss.pls, {"ncomp": 4}),
        (ss.pcr, {"ncomp": 4}),
        (ss.opls, {"ncomp": 3}),
        (ss.spls, {"ncomp": 2, "keep": 5}),
        (ss.continuum, {"ncomp": 3, "gamma": 0.5}),
        (ss.pcovr, {"ncomp": 3, "alpha": 0.5}),
        (ss.lsrr, {"delta": 3.0}),
    ],
)
def test_distances_of_a_batch_of_folds_are_those_of_refits(method, options, shape):
    data, folds = table(*shape), np.arange(shape[0]) % 4
    found = held_out_distances(method("y ~ .", data, cv=folds, **options)._analysis)
    for test in (folds == fold for fold in range(4)):
        refit = method("y ~ .", data[~test], **options)._analysis
        expected = metric(refit).distances(data[test].drop(columns="y").to_numpy())
        np.testing.assert_allclose(found[test], expected, rtol=1e-7)

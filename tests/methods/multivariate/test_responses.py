import numpy as np
import pytest

import shrinkstats as ss
from tests.methods.multivariate.data import ALL, RAW, RESPONSES, R, frame, several
from tests.simulate import assert_close

SEPARATE = ["ols", "ridge", "lsrr", "pcr", "lasso", "elastic_net", "best_subset"]
JOINT = ["pls", "continuum", "rrr", "pcovr", "curds_whey"]


@pytest.mark.parametrize("algorithm", ["pls2", "simpls", "pcr"])
def test_factor_methods_agree_with_r(algorithm):
    method, own = (ss.pcr, {}) if algorithm == "pcr" else (ss.pls, {"algorithm": algorithm})
    fit = method(ALL, frame(R["x"], R["y"]), ncomp=3, cv="loo", **own, **RAW)
    assert_close(fit.params, R[algorithm]["coefficients"])
    assert_close(fit.rmse_cv**2 * fit.nobs, R[algorithm]["press"])
    assert_close(fit["y2"].components["r2x"], R[algorithm]["x_explained"])


def test_pls2_and_simpls_share_only_their_first_factor():
    fits = [ss.pls(ALL, several(), ncomp=1, algorithm=name) for name in ("pls2", "simpls")]
    assert_close(fits[0].params, fits[1].params)
    assert np.abs(fits[0].at(ncomp=3).params - fits[1].at(ncomp=3).params).max(axis=None) > 1e-4


@pytest.mark.parametrize("name", SEPARATE)
def test_each_response_gets_its_own_fit_and_tuning(name):
    method, data = getattr(ss, name), several(noise=2)
    part, alone = method(ALL, data, cv=3)["y2"], method("y2 ~ . - y1 - y3", data, cv=3)
    assert_close(part.params, alone.params)
    assert_close(part.rsquared_cv, alone.rsquared_cv)
    assert part.tuning == pytest.approx(alone.tuning)


@pytest.mark.parametrize("name", JOINT)
def test_units_of_the_responses_do_not_matter(name):
    method, data = getattr(ss, name), several(noise=2)
    fit, other = method(ALL, data, cv=3), method(ALL, data.assign(y1=1e6 * data["y1"]), cv=3)
    assert other.tuning == fit.tuning
    assert_close(other.params / [1e6, 1, 1], fit.params)


def test_tuning_weighs_unscaled_responses_by_their_variance():
    data = several().assign(y1=1e6 * np.random.default_rng(7).normal(size=30))
    fit = ss.rrr(ALL, data, cv=5, standardize_y=False)
    by_rank = [fit.at(rank=rank) for rank in range(4)]
    assert fit.rank == np.argmax([each.rsquared_cv.mean() for each in by_rank])
    assert fit.rank != np.argmin([(each.rmse_cv**2).sum() for each in by_rank])


@pytest.mark.parametrize("name", ["ridge", *JOINT])
def test_one_response_is_a_full_result_and_the_summary_lists_all(name):
    data = several()
    fit = getattr(ss, name)(ALL, data, cv=3)
    one = fit["y3"]
    assert list(fit.params.columns) == list(fit.predict(data).columns) == RESPONSES
    assert_close(one.predict(data), fit.predict(data)["y3"])
    assert one.rsquared == pytest.approx(1 - one.resid.var() / data["y3"].var())
    assert f"{one.rsquared_cv:.3f}" in one.summary().as_text()
    summary = fit.summary()
    by_response = {row[0]: row for row in summary.tables[0].rows}
    assert {f"{one.rsquared:.3f}", f"{one.rsquared_cv:.3f}"} <= set(by_response["y3"])
    overall = {f"{fit.rsquared.mean():.3f}", f"{fit.rsquared_cv.mean():.3f}"}
    assert overall <= {value for _, value in summary.right}

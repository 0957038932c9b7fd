import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import shrinkstats as ss
from tests.methods.multivariate.data import ALL, RAW, centred, frame, several, slopes
from tests.simulate import assert_close


def test_the_factors_minimise_the_weighted_loss():
    data = several(p=4)
    x, y = centred(data)

    def loss(scores):
        q = np.linalg.qr(scores)[0]
        kept = [np.sum((q.T @ block) ** 2) / np.sum(block**2) for block in (x, y)]
        return 1 - 0.6 * kept[0] - 0.4 * kept[1]

    start = np.random.default_rng(0).normal(size=8)
    best = optimize.minimize(lambda w: loss(x @ w.reshape(4, 2)), start, tol=1e-8).fun
    assert loss(ss.pcovr(ALL, data, alpha=0.6, ncomp=2, **RAW).scores) == pytest.approx(best)


@pytest.mark.parametrize("alpha", [0.1, 0.9])
def test_agrees_with_skmatter(alpha):
    data = several()
    x, _ = centred(data)
    stored = json.loads((Path(__file__).parents[2] / "reference/pcovr.json").read_text())
    peer = stored["fitted"][str(alpha)]
    assert_close(x @ slopes(ss.pcovr(ALL, data, alpha=alpha, ncomp=2, **RAW)), peer)


@pytest.mark.parametrize("decay", [1.5, 1e5])
@pytest.mark.parametrize("alpha", [1e-4, 0.5, 0.9999])
def test_a_long_spectrum_gives_the_full_decomposition(decay, alpha):
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 150)) * np.geomspace(decay, 1, 150)
    data = frame(x, random.normal(size=(200, 3)) + x[:, :3] / decay)
    x, y = centred(data)
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    x_part, y_part = np.diag(d) / np.linalg.norm(x), u.T @ y / np.linalg.norm(y)
    e = np.linalg.svd(np.c_[np.sqrt(alpha) * x_part, np.sqrt(1 - alpha) * y_part])[0][:, :6]
    fit = ss.pcovr(ALL, data, alpha=alpha, ncomp=6, **RAW)
    assert_close(slopes(fit), vt.T / d @ e @ e.T @ u.T @ y)


@pytest.mark.parametrize("shape", [(30, 6), (14, 40)])
def test_limits(shape):
    data = several(*shape)
    assert_close(ss.pcovr(ALL, data, alpha=1, ncomp=2).params, ss.pcr(ALL, data, ncomp=2).params)
    assert_close(ss.pcovr(ALL, data, alpha=0, ncomp=2).params, ss.rrr(ALL, data, rank=2).params)
    assert ss.pcovr(ALL, data, alpha=0, ncomp=5).ncomp == 3


def test_a_variance_ratio_gives_the_maximum_likelihood_factors():
    # With more predictors than rows, the scores are free of the constraint T = XW.
    data = several(14, 40)
    x, y = centred(data)
    fit = ss.pcovr(ALL, data, variance_ratio=4, ncomp=2, **RAW)
    scores = np.linalg.svd(np.c_[x / 2, y])[0][:, :2]
    assert_close(x @ slopes(fit), scores @ scores.T @ y)
    alpha = np.sum(x**2) / (np.sum(x**2) + 4 * np.sum(y**2))
    assert fit.tuning["alpha"] == pytest.approx(alpha)
    assert_close(fit.at(alpha=alpha).params, fit.params)
    assert fit.refit(ncomp=1).tuning["variance_ratio"] == 4


def test_bad_options():
    with pytest.raises(ss.OptionError, match="from 0 to 1"):
        ss.pcovr(ALL, several(), alpha=1.5)
    with pytest.raises(ss.OptionError, match="only one of alpha and variance_ratio"):
        ss.pcovr(ALL, several(), alpha=0.5, variance_ratio=1)

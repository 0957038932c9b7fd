import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.model_selection import KFold

import shrinkstats as ss
from tests.classification.common import pca_distances
from tests.simulate import assert_close

R = json.loads((Path(__file__).parents[1] / "reference" / "pca.json").read_text())


def planted(n, p, rank, seed=0, noise=0.5):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, rank)) @ random.normal(size=(rank, p))
    return pd.DataFrame(x + noise * random.normal(size=(n, p)) + 3).add_prefix("x")


@pytest.mark.parametrize("shape", R)
@pytest.mark.parametrize("scaling", ["scaled", "unscaled"])
def test_agrees_with_prcomp(shape, scaling):
    data, peer = pd.DataFrame(R[shape]["x"]).add_prefix("x"), R[shape][scaling]
    fit = ss.pca("~ .", data[1:], ncomp=3, standardize=scaling == "scaled")
    signs = np.sign(np.sum(fit.loadings.to_numpy() * peer["rotation"], axis=0))
    assert_close(fit.loadings * signs, peer["rotation"])
    assert_close(fit.transform(data) * signs, peer["scores"])
    variances = np.square(peer["sd"])
    assert_close(fit.variances, variances[:5])
    assert_close(fit.components["r2x_cum"], variances[:3].cumsum() / variances.sum())


@pytest.mark.parametrize(("n", "p", "scale"), [(24, 6, True), (16, 40, False), (600, 5, False)])
def test_the_error_is_that_of_predicting_each_cell_from_the_others(n, p, scale):
    data, folds, counts = planted(n, p, 2), np.arange(n) % 4, [0, 1, 2, 3]
    errors = np.zeros(4)
    for fold in range(4):
        train = data[folds != fold].to_numpy()
        center, sd = train.mean(axis=0), train.std(axis=0) if scale else 1
        directions = np.linalg.svd((train - center) / sd, full_matrices=False)[2].T
        rows = (data[folds == fold].to_numpy() - center) / sd
        for count in counts:
            for cell in range(p):
                others = np.arange(p) != cell
                scores = np.linalg.pinv(directions[others, :count]) @ rows[:, others].T
                errors[count] += ((rows[:, cell] - directions[cell, :count] @ scores) ** 2).sum()
    fit = ss.pca("~ .", data, ncomp=counts, cv=folds, standardize=scale)
    assert_close(fit.cv_table["error"], errors / errors[0])
    assert_close(fit.refit(ncomp=3).components["q2"], 1 - errors[1:] / errors[0])


@pytest.mark.parametrize(
    ("n", "p", "rank"), [(60, 12, 3), (30, 300, 4), (300, 80, 22), (80, 15, 0)]
)
def test_the_planted_rank_is_found(n, p, rank):
    assert ss.pca("~ .", planted(n, p, rank)).ncomp == rank


def test_repeated_scans_stay_together_and_clusters_do_not():
    samples, random = planted(20, 40, 0), np.random.default_rng(1)
    scans = samples.loc[samples.index.repeat(3)] + 0.01 * random.normal(size=(60, 40))
    assert ss.pca("~ .", scans).ncomp == 0
    clusters = samples.loc[samples.index[:6].repeat(30)] + 0.05 * random.normal(size=(180, 40))
    assert ss.pca("~ .", clusters).ncomp == 5


def test_the_summary_says_that_filled_cells_flatter_it():
    data = planted(30, 6, 2)
    data.iloc[::5, 0] = np.nan
    assert "flatter" in " ".join(ss.pca("~ .", data, missing="impute", cv=3).summary().notes)


def test_integer_weights_repeat_rows():
    data, counts = planted(20, 5, 2), np.arange(20) % 3 + 1
    weighted = ss.pca("~ .", data, ncomp=2, weights=counts)
    repeated = ss.pca("~ .", data.loc[data.index.repeat(counts)], ncomp=2)
    assert_close(weighted.loadings, repeated.loadings)
    assert_close(weighted.components["r2x"], repeated.components["r2x"])


def test_distances_are_held_out_and_add_up():
    data, folds = planted(40, 8, 2), np.arange(40) % 4
    fit, x = ss.pca("~ .", data, ncomp=2, cv=folds, standardize=False), data.to_numpy()
    expected = pca_distances(x[folds != 1], x[folds == 1], 2, scale=False)
    assert_close(fit.outliers()[["t2", "q"]][folds == 1].T, expected)
    fit = fit.refit(standardize=True)
    residuals = ((data - data.mean()) / data.std()).to_numpy() - fit.scores @ fit.loadings.T
    assert_close(fit.outliers(data)["q"], (residuals**2).sum(axis=1))
    assert_close(fit.contributions(3).sum(), fit.outliers()[["t2", "q"]].loc[3])
    assert fit.outliers(data[:1] * np.nan).isna().all(axis=None)


def test_about_alpha_of_new_rows_are_flagged():
    tables = [planted(340, 30, 3, seed) for seed in range(12)]
    flagged = [
        ss.pca("~ .", data[:40], cv=10).outliers(data[40:])["outlier"] != "none" for data in tables
    ]
    assert 0.025 < np.mean(flagged) < 0.075


@pytest.mark.parametrize("options", [{}, {"ncomp": 1, "cv": False}, {"cv": KFold(3)}, {"ncomp": 0}])
def test_everything_is_shown(options):
    data = planted(30, 5, 2).assign(site=list("abc") * 10)
    fit = ss.pca("site ~ .", data, **options)
    assert list(fit.loadings.index) == list(data)[:5]
    assert f"{fit.variances[1] ** 0.5:.3f}"[:4] in fit.summary().as_text()
    assert fit.plot.scores(color="site", new=data[:2], ax=Figure().add_subplot()).has_data()
    assert fit.plot.contributions(ax=Figure().add_subplot()).has_data()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("~ . - 1", {}, "always centres"),
        ("~ 1", {}, "no columns"),
        ("~ flat", {}, "constant"),
        ("~ .", {"cv": False}, "Give ncomp"),
        ("~ .", {"unpenalized": "x0"}, "not pca"),
        ("~ .", {"select": "aic"}, "select"),
        ("~ .", {"n_components": 2}, "called ncomp"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.pca(formula, planted(12, 3, 1).assign(flat=1.0), **options)

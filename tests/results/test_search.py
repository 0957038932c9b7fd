"""The nested R² of a whole search, and the search of spectral ranges, against literal refits."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.results.ranking import short_labels
from tests.simulate import assert_close, table

FORMULA = "y ~ cols(1000, 1230)"
SPANS = [(1000 + 60 * k, 1050 + 60 * k) for k in range(4)]


def spectra(seed=0, signal=1.0):
    """The first and the third of four ranges hold the signal."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((48, 24))
    y = signal * (x[:, :6].sum(axis=1) + x[:, 12:18].sum(axis=1)) + random.standard_normal(48)
    frame = pd.DataFrame(x + 5 + np.arange(24), columns=[str(1000 + 10 * k) for k in range(24)])
    return frame.assign(y=y, fold=np.arange(48) % 4)


def literal_rsquared(data, search):
    errors = [
        data["y"][data["fold"] == k]
        - search(data[data["fold"] != k]).predict(data[data["fold"] == k])
        for k in data["fold"].unique()
    ]
    return 1 - (pd.concat(errors) ** 2).mean() / data["y"].var(ddof=0)


def test_each_outer_fold_picks_its_own_winner(tmp_path):
    data = table(50, 20, noise=6).assign(fold=np.arange(50) % 5)
    methods = [
        (ss.pls, {"ncomp": 1}),
        (ss.pcr, {"ncomp": [2, 4, 8]}),
        (ss.ridge, {"select": "gcv"}),
        (ss.ridge, {"delta": [10, 100]}),
    ]
    winners = []

    def search(train):
        fits = [method("y ~ .", train, cv="fold", **options) for method, options in methods]
        by_gcv = literal_rsquared(train, lambda rest: ss.ridge("y ~ . - fold", rest, select="gcv"))
        scores = [by_gcv if k == 2 else fit.rsquared_cv for k, fit in enumerate(fits)]
        winners.append(np.argmax(scores))
        return fits[winners[-1]]

    found = ss.compare("y ~ .", data, methods=methods, cv="fold")
    assert_close(found.rsquared_nested, literal_rsquared(data, search), 1e-6)
    assert len(set(winners)) > 1
    found.best.save(tmp_path / "best.zip")
    shown = f"{found.rsquared_nested:.3f}"
    for best in (found.best, ss.load(tmp_path / "best.zip")):
        assert best.rsquared_nested == found.rsquared_nested
        assert dict(best.summary().right)["R², nested (allows for search)"].startswith(shown)
    found.best.report(tmp_path / "best.html")
    assert f"their optimism, gave R² = {shown}" in (tmp_path / "best.html").read_text("utf-8")
    assert "search" not in next(iter(found.fits.values())).summary().as_text()


@pytest.mark.parametrize("signal", [0.0, 0.3])
def test_ranges_are_searched_again_in_each_outer_fold(signal):
    def fit(train, treatment, spans):
        whole = treatment.format("cols(1000, 1230)")
        terms = " + ".join(f"cols({whole}, {low}, {high})" for low, high in spans)
        return ss.pls(f"y ~ {terms}", train, cv="fold", ncomp=[1, 2])

    def search(train):
        tried = [(each, [span]) for each in ("{}", "msc({})") for span in SPANS]
        treatment, spans = min(tried, key=lambda one: fit(train, *one).rmse_cv)
        while left := [[*spans, span] for span in SPANS if span not in spans]:
            more = min(left, key=lambda wider: fit(train, treatment, wider).rmse_cv)
            if fit(train, treatment, more).rmse_cv >= 0.98 * fit(train, treatment, spans).rmse_cv:
                break
            spans = more
        fits = [fit(train, each, [(1000, 1230)]) for each in ("{}", "msc({})")]
        return min([*fits, fit(train, treatment, spans)], key=lambda one: one.rmse_cv)

    data, method = spectra(signal=signal), ("pls", {"ncomp": [1, 2]})
    found = ss.compare(
        FORMULA, data, methods={"pls": method}, pretreatments=[None, "msc"], ranges=4, cv="fold"
    )
    assert_close(found.rsquared_nested, literal_rsquared(data, search))
    assert list(found.ranges.index) == SPANS
    assert_close(found.ranges["pls, msc"], [fit(data, "msc({})", [span]).rmse_cv for span in SPANS])


def test_the_ranges_with_the_signal_are_combined(capsys):
    data = spectra().assign(site=list("ab") * 24)
    found = ss.compare(f"{FORMULA} + site", data, ranges=SPANS, cv=4, progress=True)
    assert found.table.index[0] == "pls, 1000-1050 1120-1170"
    assert len(found.best.params) == 1 + 12 + 1 + ("site[a]" in found.best.params)
    assert "Searching ranges" in capsys.readouterr().err
    assert "best of 1 fit on 4 ranges" in " ".join(found.best.summary().notes)


def test_pure_noise_is_not_flattered():
    found = [ss.compare(FORMULA, spectra(seed, 0), ranges=6, cv=4) for seed in range(8)]
    assert np.mean([each.rsquared_nested for each in found]) < 0
    assert (
        np.mean([each.table["rsquared_nested"].max() - each.rsquared_nested for each in found]) > 0
    )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (FORMULA, {"ranges": 1}, "from 2 to 24"),
        (FORMULA, {"ranges": (1000, 1100)}, "list of up to"),
        (FORMULA, {"ranges": [(10, 20)]}, "holds no channel"),
        (FORMULA, {"ranges": 2, "methods": [("ridge", {"select": "gcv"})]}, "cannot be searched"),
        ("y ~ fold", {"ranges": 2}, "headers are numbers"),
    ],
)
def test_bad_ranges(formula, options, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.compare(formula, spectra(), cv=4, **options)


def test_one_table_with_short_labels():
    calls = [f"savgol(snv(cols(850, 1050)), {width}, 2, deriv=1)" for width in (7, 11)]
    meats = ss.datasets.tecator()[:60]
    summary = ss.compare([ss.pls(f"fat ~ {call}", meats, cv=4) for call in calls]).summary()
    (only,) = summary.tables
    assert {row[0] for row in only.rows} == {f"pls, savgol(snv,{k},2,deriv=1)" for k in (7, 11)}
    assert max(map(len, summary.as_text().splitlines())) <= 80
    assert summary.as_text().count("ncomp=") == 2
    shared = "ols, age + sex + smoking + income + region"
    assert short_labels([shared, f"{shared} + Cu"]) == ["ols, age + …", "ols, age + … + Cu"]
    assert len(set(short_labels([f"{'a' * 40}{k}{'b' * 40}" for k in range(2)]))) == 2


def test_joint_and_separate_methods_search_together():
    data = spectra(signal=0).assign(z=spectra(1)["y"])
    found = ss.compare(f"z + {FORMULA}", data, methods=["pls", "pcr"], ranges=3, cv=4)
    assert list(found.best.rsquared_nested.index) == ["z", "y"]
    assert found.rsquared_nested < 0.1


def test_a_spectrum_in_two_terms_is_cut_as_one():
    formula = "y ~ cols(1000, 1080) + cols(1120, 1230)"
    found = ss.compare(formula, spectra(), ranges=[(1000, 1050), (1060, 1170)], cv=4)
    assert list(found.fits["pls, 1000-1170"].params.index[[1, -1]]) == ["1000", "1170"]

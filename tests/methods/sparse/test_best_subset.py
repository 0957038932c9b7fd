import _thread
import itertools
import signal
import threading

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.methods.sparse import subsets
from tests.simulate import assert_close, table


def with_factors(n):
    rng = np.random.default_rng(0)
    data = table(n, 4).assign(site=rng.choice(list("abcd"), n), lab=rng.choice(list("pqr"), n))
    return data.assign(y=data["y"] + 2 * (data["site"] == "c"), region=data["site"] < "c")


@pytest.mark.parametrize("n", [30, 2000])
@pytest.mark.parametrize("terms", ["x0 x1 x2 site lab", "x0 x1 I(x0-x1) site region"])
def test_whole_terms_move_together_and_match_least_squares(n, terms):
    data, terms = with_factors(n), terms.split()
    found = ss.best_subset("y ~ " + " + ".join(terms), data, size=[1, 2, 3], select="aic").subsets
    for size, row in found.iterrows():
        fits = [ss.ols("y ~ " + " + ".join(c), data) for c in itertools.combinations(terms, size)]
        best = min(fits, key=lambda fit: fit.ssr)
        assert len(row["terms"]) == size
        for name in ("ssr", "rsquared", "rsquared_adj", "aic", "bic"):
            assert row[name] == pytest.approx(getattr(best, name), rel=1e-9)


def test_the_fit_is_least_squares_on_its_selection():
    data = with_factors(40)
    fit = ss.best_subset(
        "y ~ . - region", data, size=3, unpenalized="lab", weights=np.arange(1, 41)
    )
    refit = ss.ols("y ~ lab + " + " + ".join(fit.selected), data, weights=np.arange(1, 41))
    assert "site" in fit.selected
    assert_close(fit.params[refit.params.index], refit.params)
    assert (fit.df_model, fit.subsets["bic"][3]) == pytest.approx((refit.df_model, refit.bic))
    assert fit.rsquared_cv < refit.rsquared_cv  # the search is repeated in every fold


def test_each_response_gets_a_search_of_its_own():
    data = table(30, 8, responses=("y", "y2"))
    both = ss.best_subset("y + y2 ~ .", data, size=2).selected
    assert both["y"] != both["y2"]
    assert both["y2"] == ss.best_subset("y2 ~ . - y", data, size=2).selected


def test_the_default_search_is_exhaustive_only_where_that_is_quick():
    assert ss.best_subset("y ~ .", table(200, 30), select="bic").search == "exhaustive"
    wide = table(27, 52)
    fit = ss.best_subset("y ~ .", wide)
    assert fit.search == fit.at(size=2).search == "forward"
    assert "exhaustive one would be slow" in " ".join(fit.summary(nested=False).notes)
    assert fit.subsets["cp"].isna().all()
    assert ss.best_subset("y ~ .", wide, size=2).search == "exhaustive"
    assert fit.at(max_size=2).cv.table["size"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("select", ["min", "bic"])
def test_a_forward_search_goes_on_while_larger_models_win(monkeypatch, select):
    monkeypatch.setattr(subsets, "_FORWARD_WORK", 1)
    data = table(300, 60)
    data["y"] += data.iloc[:, 5:30].sum(axis=1)
    fit = ss.best_subset("y ~ .", data, search="forward", select=select)
    assert {f"x{j}" for j in range(5, 30)} <= set(fit.selected)
    assert len(fit.selected) in fit.subsets.index


def test_a_hopeless_search_is_refused_with_a_size_that_would_do():
    with pytest.raises(ss.LimitError, match=r"52 terms on 27 rows.*'forward'.*at most 8"):
        ss.best_subset("y ~ .", table(27, 52), search="exhaustive")
    with pytest.raises(ss.LimitError, match="limit is 60 terms"):
        ss.best_subset("y ~ .", table(200, 61), search="exhaustive")


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_a_long_search_shows_progress_and_can_be_interrupted(capsys):
    data = table(70, 60, noise=100)
    ss.best_subset("y ~ .", data, size=1)  # loads the kernels
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        ss.best_subset("y ~ .", data, search="exhaustive", select="bic", progress=True)
    assert "Searching subsets" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"search": "stepwise"}, "search must be one of"),
        ({"size": 13}, "exceeds the 12 terms"),
        ({"size": 1.5}, "whole number"),
        ({"size": 3, "max_size": 0}, "from 0 to 0"),
        ({"max_size": [1, 2]}, "one whole number"),
        ({"search": "backward"}, "10 rows cannot support"),
        ({"select": "bic"}, "Use cross-validation"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.best_subset("y ~ .", table(10, 12), **arguments)

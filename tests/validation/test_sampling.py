"""`split`, against the definitions on a full matrix of distances."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import shrinkstats as ss
from tests.simulate import predictors, table


def by_definition(x, n_test, duplex):
    distances, free, sets = cdist(x, x), list(range(len(x))), ([], [])

    def take(members):
        if members:
            new = [free[distances[np.ix_(free, members)].min(axis=1).argmax()]]
        else:
            new = [free[k] for k in divmod(distances[np.ix_(free, free)].argmax(), len(free))]
        members += new
        free[:] = [row for row in free if row not in new]

    while len(sets[0]) < len(x) - n_test and len(sets[1]) < n_test:
        take(sets[0])
        if duplex:
            take(sets[1])
    return sorted(sets[1] if len(sets[1]) == n_test else sets[1] + free)


@pytest.mark.parametrize("method", ["kennard_stone", "duplex"])
@pytest.mark.parametrize(("n", "p", "n_test"), [(90, 3, 20), (40, 70, 11), (50, 5, 35)])
def test_the_rows_are_those_of_the_definition(method, n, p, n_test):
    data = table(n, p)
    x = predictors(data) / predictors(data).std()
    train, test = ss.split("y ~ .", data, test=n_test, method=method)
    assert test.index.tolist() == by_definition(x, n_test, method == "duplex")
    assert train.equals(data.drop(test.index))


def test_spectra_are_pretreated_and_not_scaled():
    meats = ss.datasets.tecator().drop_duplicates().reset_index(drop=True)
    x = meats.iloc[:, 3:]
    x = x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)
    test = ss.split("~ snv(cols(850, 1050))", meats, groups=False)[1]
    assert test.index.tolist() == by_definition(x, 48, duplex=False)


@pytest.mark.parametrize("method", ["kennard_stone", "duplex", "random"])
def test_groups_replicates_classes_and_gaps(method):
    data = table(90, 4).assign(batch=np.arange(90) % 30)
    data.loc[:19, "x0"] = np.nan
    train, test = ss.split("y ~ .", data, 0.3, method, groups="batch")
    assert len(train) + len(test) == 90
    assert not {*train["batch"]} & {*test["batch"]}
    assert abs(len(test.dropna()) - 21) <= 1

    train, test = ss.split("fat ~ cols(850, 1050)", ss.datasets.tecator(), method=method)
    assert train.merge(test).empty

    data = table(80, 4).assign(kind=["a"] * 64 + ["b"] * 16)
    test = ss.split("kind ~ .", data, method=method)[1]
    assert test["kind"].value_counts().to_dict() == {"a": 16, "b": 4}
    data.loc[:39, "y"] = np.nan
    assert ss.split("y ~ x0 + x1", data, 10, method)[1]["y"].count() == 10


def test_memory_grows_with_the_rows_only():
    data = table(3000, 3)
    tracemalloc.start()
    ss.split("y ~ .", data, method="duplex")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000**2 / 10


@pytest.mark.parametrize(
    "options", [{"test": 0}, {"test": 1.5}, {"test": 20}, {"test": "a"}, {"method": "ks"}]
)
def test_bad_options(options):
    with pytest.raises(ss.OptionError, match=next(iter(options))):
        ss.split("y ~ .", table(20, 2), **options)

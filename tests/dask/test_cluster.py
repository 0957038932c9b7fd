"""A fit on two workers gives the same answer when one of them dies midway."""

import os
from functools import partial

import dask.dataframe as dd
from distributed import Client, LocalCluster

import shrinkstats as ss
from tests.dask.common import mixed

PARTITIONS = 12


def read(number, folder=None):
    """Give a partition. Asked for the ninth in the second pass, the worker ends its own process."""
    if folder is not None:
        with open(folder / f"{number}.log", "a") as log:
            print(os.getpid(), file=log)
        if number == 8 and len((folder / "8.log").read_text().split()) == 2:
            os._exit(1)
    return mixed().iloc[50 * number : 50 * (number + 1)]


def test_losing_a_worker_changes_nothing(tmp_path):
    def fit(folder):
        frame = dd.from_map(partial(read, folder=folder), range(PARTITIONS), meta=read(0)[:0])
        return ss.ridge("y ~ x0 + x1 + site", frame, weights="w")

    expected = fit(None)
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path / "scratch"),
        silence_logs=50,
    )
    with cluster, Client(cluster):
        survived = fit(tmp_path)
    _, killed, *heirs = (tmp_path / "8.log").read_text().split()
    assert heirs
    assert killed not in [*heirs, str(os.getpid())]
    assert survived.params.equals(expected.params)
    assert survived.cv.table.equals(expected.cv.table)

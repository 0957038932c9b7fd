"""Time tuned fits on simulated Parquet data against reading them and forming X'X once.

    python -m benchmarks.dask_scale FOLDER [--rows 20000000] [--columns 100]

The data are written to FOLDER unless they are there already, and take 8 bytes a number. Each job
runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import shrinkstats as ss

ROWS_PER_FILE = 100_000
FLOOR = "read, X'X"


def write_data(folder, rows, columns):
    """Simulate correlated predictors, ten of which drive the response."""
    folder.mkdir(parents=True, exist_ok=True)
    slopes = np.where(np.arange(columns) % max(columns // 10, 1) == 0, 1.0, 0.0)
    for number, start in enumerate(range(0, rows, ROWS_PER_FILE)):
        path = folder / f"part.{number:05}.parquet"
        if path.exists():
            continue
        random = np.random.default_rng(number)
        x = random.standard_normal((columns, min(ROWS_PER_FILE, rows - start)))
        for j in range(1, columns):
            x[j] = 0.8 * x[j - 1] + 0.6 * x[j]
        frame = pd.DataFrame(x.T).add_prefix("x")
        frame["y"] = slopes @ x + 3 * random.standard_normal(len(frame))
        unfinished = folder.with_suffix(".partial")
        frame.to_parquet(unfinished, use_dictionary=False, compression=None)
        unfinished.replace(path)


def cross_products(partition):
    values = partition.to_numpy()
    return values.T @ values


def floor(frame):
    with threadpool_limits(1, "blas"):
        return sum(dask.compute(*map(dask.delayed(cross_products), frame.to_delayed())))


def run(job, folder):
    """Give one job's seconds, CPU seconds and peak memory in GB."""
    fit = None if job == FLOOR else getattr(ss, job)
    if fit:
        # Loading compiled code is a cost of the process, not of the data.
        fit("tox ~ .", ss.datasets.wastewater())
    start, cpu = time.perf_counter(), time.process_time()
    frame = dd.read_parquet(folder)
    if fit:
        fit("y ~ .", frame, cv=10)
    else:
        floor(frame)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, time.process_time() - cpu, peak * unit / 1e9


def in_new_process(function, *args):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=1, help="keep the quickest of this many")
    args = parser.parse_args()
    folder = args.folder / f"simulated-{args.rows}x{args.columns}"
    in_new_process(write_data, folder, args.rows, args.columns)
    jobs = [FLOOR, "ridge", "pls", "lasso"]
    runs = [{job: in_new_process(run, job, folder) for job in jobs} for _ in range(args.repeats)]
    best = {job: min(each[job] for each in runs) for job in jobs}
    rows = [(job, *figures, figures[0] / best[FLOOR][0]) for job, figures in best.items()]
    print(f"{args.rows:,} x {args.columns}, simulated, in Parquet files of {ROWS_PER_FILE:,} rows")
    headers = ["job", "seconds", "CPU seconds", "peak GB", "times the floor"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()

"""A lasso or group lasso through adelie, in an interpreter of its own; see `harness.External`.

The argument after the folder is the number of columns in a group.
"""

import json
import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np

try:
    import adelie
except ModuleNotFoundError:
    sys.exit(3)


def given(name):
    folder = Path(sys.argv[1])
    shape = json.loads((folder / "shapes.json").read_text())[name]
    return np.fromfile(folder / f"{name}.bin").reshape(shape, order="F")


X, Y, FOLDS, LAMS = map(given, ["x", "y", "folds", "lams"])
STARTS = np.arange(0, X.shape[1], int(sys.argv[2]))


def fit_without(fold):
    """Give a fold's squared errors or, if it has no rows, the slopes. Weights spare a copy."""
    train = fold != FOLDS
    path = adelie.grpnet(
        X,
        adelie.glm.gaussian(Y, weights=train / train.sum()),
        groups=STARTS,
        lmda_path=LAMS / (2 * train.sum()),
        early_exit=False,
        progress_bar=False,
    )
    if train.all():
        return path.betas
    errors = ((Y[~train] - path.intercepts[:, None] - path.betas @ X[~train].T) ** 2).sum(axis=1)
    return np.append(errors, np.full(len(LAMS) - len(errors), np.inf))


def timed(pool):
    start = time.perf_counter()
    slopes, *errors = pool.map(fit_without, [-1, *np.unique(FOLDS)], chunksize=1)
    best = min(np.argmin(sum(errors)), slopes.shape[0] - 1)
    answer = [LAMS[best], *slopes[best].toarray()[0]]
    return time.perf_counter() - start, answer


if __name__ == "__main__":
    with multiprocessing.Pool() as workers:
        seconds, answer = timed(workers)
        if seconds < 10:
            seconds = min(timed(workers)[0] for _ in range(3))
    print(json.dumps({"seconds": seconds, "answer": answer}))

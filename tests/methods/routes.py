"""Tables and kinds of fold that between them reach every way of fitting the folds."""

import numpy as np

from shrinkstats.analysis.held_out import held_out
from shrinkstats.results.view import view_of
from tests.simulate import table


def _close(data):
    """Make the fit too close, and too ill-conditioned, for cross-products."""
    data["x1"] = data["x0"] + 3e-4 * data["x1"]
    data["y"] = data["x0"] + 1e-4 * data["y"]


def _dominant_row(data):
    """Give one row most of a column, so that it cannot be subtracted."""
    data.loc[5, "x2"] = 300.0


# Name: rows, predictors, folds, and a change to the table.
TABLES = {
    "small": (20, 4, 4, None),
    "pooled": (280, 12, 4, None),
    "pooled_close": (280, 12, 4, _close),
    "tiny_folds": (130, 48, 65, None),
    "dominant_row": (130, 48, 65, _dominant_row),
    "many_folds_close": (315, 32, 45, _close),
    "wide": (36, 110, 4, None),
}


class WithGaps:
    """A splitter that keeps the next fold out of each training set, without testing it."""

    def __init__(self, n_folds):
        self.n_folds = n_folds

    def get_n_splits(self):
        return self.n_folds

    def split(self, x, _):
        labels = np.arange(len(x)) % self.n_folds
        for fold in range(self.n_folds):
            away = (labels - fold) % self.n_folds
            yield np.flatnonzero(away > 1), np.flatnonzero(away == 0)


FOLDS = {
    "grouped": lambda n, k: {"groups": np.arange(n) // 2, "cv": k, "repeats": 1 + (k < 10)},
    "forward": lambda n, k: {"cv": k - 1, "split": "forward"},
    "with_gaps": lambda n, k: {"cv": WithGaps(k)},
    "loo": lambda n, k: {"cv": "loo"},
}


def route_case(name, folds, responses=("y",)):
    """Give a table, and the options that deal its folds."""
    n, p, n_folds, change = TABLES[name]
    data = table(n, p, responses=responses)
    if change:
        change(data)
    return data, FOLDS[folds](n, n_folds)


def some_splits(fit):
    """Yield the training rows, tested rows and held-out residuals of two splits."""
    analyses = view_of(fit).analyses
    found, plans = held_out(analyses[0]), analyses[0].study.plans
    residuals = np.hstack([held_out(each).residuals for each in analyses])
    splits = [(plan, index) for plan in plans for index in range(len(plan.splits))]
    for split in (len(splits) // 2, len(splits) - 1):
        plan, index = splits[split]
        tested = found.split == split
        yield plan.sets.training_rows(index), found.row[tested], residuals[tested]


def held_out_rmse(fit):
    """Work out the error from the folds' coefficients, which tuning never forms."""
    residuals = np.hstack([held_out(each).residuals for each in view_of(fit).analyses])
    return np.sqrt(np.mean(residuals**2, axis=0))

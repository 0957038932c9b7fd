"""New rows with gaps: filling them, and calibrating on held-out rows with the same gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.calibration import LeftOut, left_out, remembered, with_folds
from shrinkstats.analysis.new_rows.distances import DistanceLaws, fold_metrics
from shrinkstats.analysis.new_rows.intervals import FoldErrors, Tested
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import LimitError
from shrinkstats.formula import Recipe
from shrinkstats.inference.distances import Metric
from shrinkstats.inference.imputation import Covariance, likeliest_ridge

# Calibration rows that the covariance is learned from, and that each pattern is tried on.
_MOST_ROWS = 20_000
_MOST_TRIED = 2_000
_MOST_NUMBERS = 3e8
# In multiplications; about a quarter of an hour.
_MOST_WORK = 2e13


@dataclass(frozen=True, eq=False)
class _Fold:
    """The covariance without one fold, and that fold's rows: positions, table and numbers."""

    split: int
    covariance: Covariance
    rows: Ints
    table: pd.DataFrame
    inputs: Floats


@dataclass(frozen=True, eq=False)
class Imputer:
    """The covariance of the numeric columns that a formula reads, before any pretreatment."""

    covariance: Covariance
    ridge: float
    folds: list[_Fold]

    def complete(self, inputs: Floats) -> tuple[Floats, Bools]:
        """Give a filled copy, and where the gaps were. A row with an infinity is left alone."""
        gaps = np.isnan(inputs) & ~np.isinf(inputs).any(axis=1, keepdims=True)
        filled, some = np.array(inputs), gaps.any(axis=1)
        if some.any():
            filled[some] = self.covariance.complete(inputs[some], self.ridge)
        return filled, gaps


def imputer(analysis: Analysis) -> Imputer:
    """Learn the covariance from the calibration rows."""
    return _imputer(left_out(analysis))


@remembered
def _imputer(folds: LeftOut) -> Imputer:
    design, n = folds.design, len(folds.design.x)
    kept = np.sort(np.random.default_rng(0).permutation(n)[:_MOST_ROWS])
    p = len(design.recipe.input_names)
    if (size := len(folds.members) * p * min(p, len(kept))) > _MOST_NUMBERS:
        raise LimitError(
            f"Imputing {p:,} columns with {len(folds.members)} folds takes {size:.1e} numbers, "
            f"above the limit of {_MOST_NUMBERS:.0e}. Use fewer folds, or fill the gaps first."
        )
    table = design.table.iloc[kept]
    given = design.recipe.inputs(table)
    inputs = design.recipe.filled(given)
    scale = np.where(np.ptp(inputs, axis=0) > 0, inputs.std(axis=0), 0.0)
    step, each = -(-len(kept) // _MOST_TRIED), []
    for split, members in enumerate(folds.members):
        is_out = np.isin(kept, members)
        if len(tried := np.flatnonzero(is_out)[::step]):
            covariance = Covariance.of(inputs[~is_out], scale)
            each.append(_Fold(split, covariance, kept[tried], table.iloc[tried], given[tried]))
    whole = Covariance.of(inputs, scale)
    if design.recipe.filling is not None:  # each fold's own recipe will do the filling
        return Imputer(whole, design.recipe.filling.noise, each)
    return Imputer(whole, likeliest_ridge(whole, ((f.covariance, f.inputs) for f in each)), each)


@dataclass(frozen=True, eq=False)
class _FoldModels:
    """Each fold's fit, with no errors yet, its recipe, and its distances."""

    fits: FoldErrors
    recipes: list[Recipe]
    metrics: dict[int, Metric]


@remembered
def _fold_models(analysis: Analysis) -> _FoldModels:
    folds, chosen = left_out(analysis), choice(analysis).chosen

    pieces = analysis.model.refit(folds.plan.sets, chosen)
    recipes = [folds.learned(split)[0] for split in range(len(folds.members))]
    fits = FoldErrors(
        (),
        np.concatenate([coefficients for _, coefficients in pieces]),
        tuple(recipes) if analysis.recipe.learns else (),
        "jackknife+" if folds.plan.leaves_one_out else "CV+",
    )
    return _FoldModels(fits, recipes, dict(fold_metrics(analysis, folds.plan.sets)))


def fold_models(analysis: Analysis) -> FoldErrors:
    """Give the fits that `calibrations` takes its errors from."""
    return _fold_models(analysis).fits


def check_work(analysis: Analysis, n_patterns: int, n_gaps: float) -> None:
    """Refuse to calibrate more patterns, of ``n_gaps`` gaps on average, than could finish."""
    filler = imputer(analysis)
    p, m = filler.covariance.root.shape
    solving = len(filler.folds) * n_gaps * m * min(n_gaps, m)
    each = solving + sum(len(fold.rows) for fold in filler.folds) * p * (2 * m + 500) + 2e7
    if n_patterns * each > _MOST_WORK:
        raise LimitError(
            f"The new rows have {n_patterns:,} patterns of missing values, each of which needs its "
            f"own calibration; the limit for this fit is {int(_MOST_WORK / each):,}. Send fewer "
            "rows at a time, or use predict(), which needs no calibration."
        )


def calibrations(analysis: Analysis, patterns: Bools) -> Iterator[tuple[Tested, DistanceLaws]]:
    """For each pattern, give the errors and distances of held-out rows with those gaps filled."""
    filler, folds = imputer(analysis), left_out(analysis)
    rows = np.concatenate([fold.rows for fold in filler.folds])
    split = np.concatenate([np.full(len(fold.rows), fold.split) for fold in filler.folds])
    y, folded = folds.design.y[rows, analysis.model.responses], with_folds(analysis)
    largest = max(max(len(fold.rows) for fold in filler.folds), len(rows) // 10)
    models = _fold_models(analysis)
    for batch in filler.covariance.batches(patterns, largest):
        tried = [_try(models, fold, patterns[batch], filler.ridge) for fold in filler.folds]
        for values in np.concatenate(tried, axis=1):
            usable = np.isfinite(values).all(axis=1)
            n = max(min(folds.n, int(usable.sum())), 1)
            tested = Tested(folded, rows[usable], split[usable], (y - values[:, 2:])[usable])
            yield tested, DistanceLaws.of(values[usable, :2], n)


def _try(models: _FoldModels, fold: _Fold, patterns: Bools, ridge: float) -> Floats:
    """Give T², Q and the predictions of a fold's rows, (patterns, rows, 2 + q)."""
    if models.recipes[fold.split].filling is None:
        filled = fold.covariance.fill(fold.inputs, patterns, ridge)
    else:
        filled = np.where(patterns[:, None, :], np.nan, fold.inputs)
    table = fold.table.iloc[np.tile(np.arange(len(fold.rows)), len(patterns))]
    rows = models.recipes[fold.split].transform(table, filled.reshape(len(table), -1))
    coefficients = models.fits.coefficients[fold.split]
    predictions = rows.x @ coefficients[1:] + coefficients[0]
    if rows.offset is not None:
        predictions += rows.offset[:, None]
    values = np.hstack([models.metrics[fold.split].distances(rows.x), predictions])
    return values.reshape(len(patterns), len(fold.rows), -1)

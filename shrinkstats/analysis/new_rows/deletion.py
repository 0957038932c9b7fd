"""The folds of a large calibration, measured without fitting or decomposing each of them."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import geometry
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.new_rows.calibration import left_out, remembered
from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.deletion import Deletion, rescaling
from shrinkstats.problem import Geometry
from shrinkstats.problem.threads import parallel_map

# Stands in for a ridge constant of zero, as a share of the smallest eigenvalue.
NEARLY_ZERO = 1e-3
# Below these, literal refits are quick, and one row has too much say in the columns' scales.
_LEAST_WORK, _LEAST_ROWS = 5e7, 200
# Where (I - H)⁻¹ is larger than this, subtracting H has lost too many digits.
_MOST_INFLATION = 1e7


@dataclass(frozen=True, eq=False)
class DeletedFold:
    """The rows that one split leaves out.

    Attributes
    ----------
    tested
        Where those that it tests stand among ``rows``.
    stretch
        Each row's `rescaling`.
    """

    rows: Ints
    tested: Ints
    deletion: Deletion
    stretch: Floats

    def size(self, n: int) -> float:
        """Give the ``Scaling.n`` of the other rows, in a calibration of ``n``."""
        weight = self.deletion.total_weight - float(self.deletion.weights.sum())
        return weight * (1 - 1 / (n - len(self.rows)))


def is_large(analysis: Analysis) -> bool:
    """Tell whether the fit is large enough to gain from deletion, and plain enough to allow it."""
    study, recipe = analysis.study, analysis.recipe
    n, p = study.n, recipe.n_columns
    is_plain = recipe.intercept and not (recipe.learns or recipe.unpenalized.any())
    is_slow = n >= _LEAST_ROWS and n * p * min(n, p) >= _LEAST_WORK
    return isinstance(study, MemoryStudy) and is_plain and is_slow


def deleted_folds(analysis: Analysis, ridge: float) -> list[DeletedFold] | None:
    """Delete each split's rows at this ridge constant; None where literal refits are better."""
    if not is_large(analysis):
        return None
    folds, whole, weights = left_out(analysis), geometry(analysis), analysis.study.design.weights
    outs = _rows_left_out(analysis)
    if max(map(len, outs)) > len(whole.d):
        return None
    z, stretches = coordinates(analysis), _stretches(analysis)
    found = [
        DeletedFold(
            out,
            np.searchsorted(out, members),
            Deletion(z[out], weights[out], whole.d, float(weights.sum()), ridge),
            stretch,
        )
        for out, members, stretch in zip(outs, folds.members, stretches, strict=True)
    ]
    is_accurate = all(np.abs(fold.deletion.inverse).max() < _MOST_INFLATION for fold in found)
    return found if is_accurate else None


@remembered
def _rows_left_out(analysis: Analysis) -> list[Ints]:
    sets, every = left_out(analysis).plan.sets, np.arange(analysis.study.n)
    return [np.setdiff1d(every, sets.training_rows(split)) for split in range(len(sets))]


@remembered
def coordinates(analysis: Analysis) -> Floats:
    """Place the rows of a fit that `is_large` along its principal directions."""
    whole, design = geometry(analysis), analysis.study.design
    left = analysis.solve(lambda full: full.spectrum().left if full.raw.literal else None)
    if left is None:
        return _scaled(whole, design.x) @ whole.directions
    return left[0, :, : len(whole.d)] * whole.d / np.sqrt(design.weights)[:, None]


@remembered
def _stretches(analysis: Analysis) -> list[Floats]:
    whole, design = geometry(analysis), analysis.study.design
    squares, power = analysis.solve(lambda full: full.column_squares[0]), whole.layout.scale_power
    weights, x = design.weights, design.x

    def stretch(out: Ints) -> Floats:
        if not power:
            return np.ones(len(out))
        rows = _scaled(whole, np.take(x.T, out, axis=1).T if x.flags.f_contiguous else x[out])
        return rescaling(rows, weights[out], float(weights.sum()), squares, power)

    return list(parallel_map(stretch, _rows_left_out(analysis)))


def _scaled(whole: Geometry, x: Floats) -> Floats:
    scaled: Floats = x - (whole.layout.x_shift + whole.x_regression[0])
    scaled *= whole.inverse_scale
    return scaled

"""A fit's outlier distances, and their laws from the rows that its folds leave out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.calibration import left_out
from shrinkstats.analysis.new_rows.deletion import (
    NEARLY_ZERO,
    DeletedFold,
    coordinates,
    deleted_folds,
    is_large,
)
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, ratio
from shrinkstats.inference.distance_laws import HeldOutLaw
from shrinkstats.inference.distances import Metric, Scaling, ledoit_wolf_ridge, squared_lengths
from shrinkstats.inference.error_laws import effective_count
from shrinkstats.inference.factors import FactorModel
from shrinkstats.methods.base import FactorMethod
from shrinkstats.problem import Batch, Geometry, TrainingSets
from shrinkstats.problem.threads import parallel_map

_USUAL_TAIL = 0.025


@dataclass(frozen=True, eq=False)
class DistanceLaws:
    """The laws of a good row's T² and Q."""

    t2: HeldOutLaw
    q: HeldOutLaw

    @classmethod
    def of(cls, held_out: Floats, n: int) -> Self:
        """Fit the held-out distances of ``n`` independent rows or groups."""
        return cls(HeldOutLaw.of(held_out[:, 0], n), HeldOutLaw.of(held_out[:, 1], n))

    def limits(self, alpha: float) -> Floats:
        """Share ``alpha`` between the distances, unless one is zero for every good row."""
        both = self.q.share > 0 and self.t2.share > 0
        return np.array([law.limit(alpha / 2 if both else alpha) for law in (self.t2, self.q)])

    def allowance(self, distances: Floats) -> Floats:
        """Give the factors on each row's two limits.

        Errors in the estimated directions add to Q in proportion to 1 + the row's leverage. Within
        the usual range of T², the law of Q already allows for them.
        """
        n = self.q.dof + 1
        growth = (n + distances[:, 0]) / (n + self.t2.limit(_USUAL_TAIL))
        return np.column_stack([np.ones(len(distances)), np.maximum(growth, 1.0)])

    def pvalues(self, distances: Floats) -> Floats:
        """Give each distance's p-value."""
        distances = distances / self.allowance(distances)
        return np.column_stack([self.t2.pvalue(distances[:, 0]), self.q.pvalue(distances[:, 1])])


@part("metric")
def metric(analysis: Analysis) -> Metric:
    """Set up the distances of the fit to all rows."""
    scaling = analysis.solve(Scaling.of)
    if isinstance(analysis.method, FactorMethod):
        return Metric.of_factors(scaling, factor_model(analysis))
    return Metric.of_leverage(scaling, geometry(analysis), *leverage_split(analysis))


@part("leverage_split")
def leverage_split(analysis: Analysis) -> tuple[float, int]:
    """Choose the leverage's ridge constant, and count the directions above the mean variance."""
    whole, fit = geometry(analysis), estimate(analysis)
    eigenvalues, delta = whole.d**2, (fit.details | fit.tuning).get("delta", np.nan)
    if not len(eigenvalues):
        return 1.0, 0
    major = int(np.count_nonzero(eigenvalues >= (1 - 1e-9) * eigenvalues.mean()))
    # With few rows to spare, the leverage of least squares is too erratic to calibrate.
    if 0 < delta < np.inf or (delta == 0 and whole.dof >= 2 * len(eigenvalues)):
        return max(delta, NEARLY_ZERO * float(eigenvalues[-1])), major
    if is_large(analysis):
        lengths = np.einsum("ij,ij->i", *[coordinates(analysis)] * 2)
    else:
        lengths = squared_lengths(whole, left_out(analysis).design.x)
    return ledoit_wolf_ridge(whole, lengths, analysis.study.n), major


@part("held_out_distances")
def held_out_distances(analysis: Analysis) -> Floats:
    """Measure each calibration row's T² and Q in the fit that left it out."""
    folds = left_out(analysis)
    out = np.empty((len(folds.design.x), 2))
    if not isinstance(analysis.method, FactorMethod):
        ridge, major = leverage_split(analysis)
        if deleted := deleted_folds(analysis, ridge):
            whole_n = metric(analysis).scaling.n

            def measure(fold: DeletedFold) -> None:
                factor = _growth(analysis, fold.size(len(out)) / whole_n)
                deletion = replace(fold.deletion, ridge=ridge / factor)
                distances = deletion.leverages(major) * whole_n / factor
                distances[:, 1] *= fold.stretch
                out[fold.rows[fold.tested]] = distances[fold.tested]

            list(parallel_map(measure, deleted))
            return out
    for split, its_metric in fold_metrics(analysis, folds.plan.sets):
        out[folds.members[split]] = its_metric.distances(folds.learned(split)[1])
    return out


@part("distance_laws")
def distance_laws(analysis: Analysis) -> DistanceLaws:
    """Fit the laws of a new row's distances."""
    distances, folds = held_out_distances(analysis), left_out(analysis)
    n = folds.n
    if folds.in_time:
        order = np.concatenate(folds.members)
        stretches = np.repeat(np.arange(len(folds.members)), list(map(len, folds.members)))
        n = min(n, *(effective_count(np.cbrt(each), stretches) for each in distances[order].T))
    return DistanceLaws.of(distances, n)


def own_contributions(analysis: Analysis, row: int) -> Floats:
    """Share the `held_out_distances` of the row at this position among the columns."""
    folds = left_out(analysis)
    split = next(index for index, rows in enumerate(folds.members) if row in rows)
    sets = folds.plan.training_sets(folds.plan.splits.left_out[[split]])
    ((_, its_metric),) = fold_metrics(analysis, sets)
    x = folds.learned(split)[1][np.searchsorted(folds.members[split], row)]
    shares = its_metric.contributions(x)
    # The distances of a large calibration come by a shortcut, and differ slightly.
    return shares * ratio(held_out_distances(analysis)[row], shares.sum(axis=0))


def held_out_t2(analysis: Analysis, factors: list[int]) -> Floats:
    """Measure each calibration row's T² on only some factors, in the fit that left it out."""
    folds = left_out(analysis)
    out = np.empty(len(folds.design.x))
    for split, whole in fold_metrics(analysis, folds.plan.sets):
        is_wanted = np.isin(np.arange(len(whole.weights)), factors)[:, None]
        some = replace(whole, weights=whole.weights * is_wanted)
        out[folds.members[split]] = some.distances(folds.learned(split)[1])[:, 0]
    return out


def _growth(analysis: Analysis, share: float) -> float:
    """Give the factor that takes the eigenvalues of a share of the rows to those of all of them.

    A fold's leverages stand for the whole fit's, and with many columns their law is so narrow that
    a tenth fewer rows would move it out of sight. Wide data's eigenvalues need not grow at all.
    """
    return 1.0 if analysis.recipe.n_columns >= analysis.study.n else 1 / share


def fold_metrics(analysis: Analysis, sets: TrainingSets) -> Iterator[tuple[int, Metric]]:
    """Set up the distances of each training set, with its own scaling and factors."""
    method, chosen = analysis.method, choice(analysis).chosen
    split = None if isinstance(method, FactorMethod) else leverage_split(analysis)
    whole_n = metric(analysis).scaling.n

    def work(batch: Batch) -> list[Metric]:
        problem = batch.problem
        if split is not None:
            own, scaling = Geometry.of(problem), Scaling.of(problem)
            own = replace(own, d=own.d * np.sqrt(_growth(analysis, scaling.n / whole_n)))
            measured = Metric.of_leverage(replace(scaling, n=whole_n), own, *split)
            return [replace(measured, scaling=scaling)]
        assert isinstance(method, FactorMethod)
        models = FactorModel.of_each(problem, method.factors(problem, chosen))
        return [Metric.of_factors(Scaling.of(problem, k), own) for k, own in enumerate(models)]

    singly = split is not None
    for index, metrics in analysis.model.run(sets, chosen, work, "Calibrating", singly=singly):
        yield from zip(index.tolist(), metrics, strict=True)

"""Put analyses on the same rows and folds, and pair their errors fold by fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.memory_study import FOLD_OPTIONS, MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.rebuilding import with_extras_of
from shrinkstats.analysis.tuning import nested, plans_of
from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.errors import DataError, OptionError
from shrinkstats.formula import Design
from shrinkstats.validation.folds import Folds
from shrinkstats.validation.plan import Plan

# Differences of this relative size are rounding error, however steady they are over the folds.
_ROUNDING = 1e-7
# Folds share most of their training rows, so the spread between them understates the error of
# their mean (Nadeau and Bengio 2003). Doubling the variance keeps the test's size.
_OVERLAP = np.sqrt(2)


def in_memory(analysis: Analysis) -> MemoryStudy:
    """Give the study, for work that needs its rows; any other kind explains that it has none."""
    study = analysis.study
    return study if isinstance(study, MemoryStudy) else MemoryStudy(study.design, study.options)


def check_comparable(entries: Sequence[tuple[str, Design, list[str] | None]]) -> None:
    """Refuse labelled designs that differ in rows, weights or responses (None is all of them)."""
    (first, design, names), *others = (
        (label, design, names or design.recipe.response_names) for label, design, names in entries
    )
    for label, other, other_names in others:
        both = f"{first!r} and {label!r}"
        if sorted(names) != sorted(other_names):
            raise DataError(
                f"{both} predict different responses, {', '.join(names)} and "
                f"{', '.join(other_names)}, so their errors cannot be compared."
            )
        if not design.index.equals(other.index):
            raise DataError(
                f"{both} were not fitted on the same rows in the same order ({len(design.x)} and "
                f"{len(other.x)} rows). If their values are missing in different rows, drop "
                "all those rows first, with data.dropna(subset=...)."
            )
        if not np.array_equal(_responses(design, names), _responses(other, names)):
            raise DataError(f"{both} were fitted to different values of {', '.join(names)}.")
        if not np.array_equal(design.weights, other.weights):
            raise DataError(f"{both} weigh the rows differently. Give them the same weights.")


def strictest(studies: Sequence[MemoryStudy]) -> MemoryStudy:
    """Pick the first study whose folds keep most apart; laxer folds would flatter every fit."""

    def strictness(study: MemoryStudy) -> tuple[int, ...]:
        options = study.options
        if options.cv is False:
            return ()
        return (
            study.split == "forward",
            "groups" in study.design.extras,
            options.folds_from != "rules",
            study.split == "contiguous",
            0 if study.replicates is None else study.n - study.replicates.max(),
        )

    return max(studies, key=strictness)


def on_folds_of(study: MemoryStudy, model: MemoryStudy) -> MemoryStudy:
    """Give the study on the folds of another: itself, if it is on them already."""
    if study.options.cv is not False and _same_folds(study.folds, model.folds):
        return study
    options = replace(study.options, **{k: getattr(model.options, k) for k in FOLD_OPTIONS})
    design = with_extras_of(study.design, model.design)
    return MemoryStudy(design, options, model.folds, study.excluded)


def common_studies(
    analyses: Mapping[str, Analysis],
    changed: Mapping[str, Any],
    responses: Mapping[str, list[str]] | None = None,
) -> dict[str, MemoryStudy]:
    """Give each analysis's study on the strictest one's folds, with ``changed`` options."""
    studies = {label: in_memory(analysis) for label, analysis in analyses.items()}
    check_comparable([(k, study.design, (responses or {}).get(k)) for k, study in studies.items()])
    model = _with_fold_options(strictest(list(studies.values())), changed)
    return {label: on_folds_of(study, model) for label, study in studies.items()}


@dataclass(frozen=True)
class Difference:
    """How much larger one RMSE is than another, and whether the folds could give that by chance."""

    difference: float
    se: float
    within_noise: bool


@dataclass(frozen=True, eq=False)
class PairedErrors:
    """Several fits' nested errors on the same outer folds.

    Attributes
    ----------
    squares
        Sums of squared errors, (fits, folds, q).
    total_squares
        Each response's squares about its mean, over the same rows.
    weights
        Each fold's total weight.
    dof
        One less than the folds in a round. Repeats reuse the rows, so they add none.
    """

    squares: Floats
    total_squares: Floats
    weights: Floats
    dof: float

    @classmethod
    def of(cls, fits: Sequence[Sequence[tuple[Analysis, int]]]) -> "PairedErrors":
        """Pair fits, each given as the analysis and the column of every response."""
        if len({analysis.study for analysis, _ in fits[0]}) > 1:
            return cls._side_by_side(
                [cls.of([[p] for p in each]) for each in zip(*fits, strict=True)]
            )
        plans = plans_of(fits[0][0][0])
        usable = np.concatenate([has_inner_folds(plan.outer) for plan in plans])
        outers = [nested(analysis) for places in fits for analysis, _ in places]
        if all(len(outer.weights) == len(usable) for outer in outers):
            usable[:] = True
        if usable.sum() < 2 * len(plans):
            raise DataError("Comparing needs more folds, to tune on some and test on two others.")

        def common(values: Floats) -> Floats:
            # Tuned fits have already left out the outer folds that have no inner ones.
            return values[usable] if len(values) == len(usable) else values

        squares = [[common(nested(a).errors)[:, column] for a, column in places] for places in fits]
        plain = max(fits, key=lambda p: (p[0][0].recipe.intercept, not p[0][0].recipe.offsets))
        totals = [common(nested(a).total_squares)[:, column].sum() for a, column in plain]
        weights = common(outers[0].weights)
        return cls(np.array(squares).mT, np.array(totals), weights, len(weights) / len(plans) - 1)

    @classmethod
    def _side_by_side(cls, each: list["PairedErrors"]) -> "PairedErrors":
        """Join responses that have rows of their own, pooling folds down to the fewest."""
        fewest = min(each, key=lambda one: len(one.weights))
        count, squares, totals = len(fewest.weights), [], []
        for one in each:
            pooled = np.arange(len(one.weights)) % count == np.arange(count)[:, None]
            scale = fewest.weights.sum() / one.weights.sum()
            squares.append(scale * (pooled @ one.squares))
            totals.append(scale * one.total_squares)
        joined = np.concatenate(squares, axis=2)
        return replace(fewest, squares=joined, total_squares=np.concatenate(totals))

    @property
    def rsquared(self) -> Floats:
        """Nested Q², (fits, q)."""
        rsquared: Floats = 1 - self.squares.sum(axis=1) / self.total_squares
        return rsquared

    @property
    def losses(self) -> Floats:
        """Mean squared errors, (fits, folds). Several responses' are over their variances."""
        q = len(self.total_squares)
        units = np.ones(1) if q == 1 else self.weights.sum() / self.total_squares / q
        return self.squares @ units / self.weights

    @property
    def rmse(self) -> Floats:
        """Each fit's root mean squared error."""
        return np.sqrt(np.average(self.losses, axis=1, weights=self.weights))

    def difference(self, worse: int, better: int, tests: int = 1) -> Difference:
        """Compare two fits by a paired t test over the folds, at 5% for ``tests`` such together."""
        rmse = self.rmse[[worse, better]]
        # a - b = (a² - b²)/(a + b) turns differences of mean squares into those of their roots.
        gaps = ratio(np.subtract(*self.losses[[worse, better]]), rmse.sum())
        mean = np.average(gaps, weights=self.weights)
        se = _OVERLAP * np.sqrt(np.average((gaps - mean) ** 2, weights=self.weights) / self.dof)
        noise = scipy.special.stdtrit(self.dof, 1 - 0.025 / tests) * se + _ROUNDING * rmse.max()
        return Difference(float(mean), float(se), bool(abs(mean) <= noise))

    def losses_above_best(self, labels: pd.Index) -> pd.DataFrame:
        """Give each fit's `Difference` from the first, in mean loss rather than its root."""
        others = len(labels) - 1
        table = pd.DataFrame([self.difference(k, 0, others) for k in range(len(labels))], labels)
        # The test compares square roots of mean losses, and a² - b² = (a - b)(a + b).
        table[["difference", "se"]] *= (self.rmse + self.rmse[0])[:, None]
        return table


def has_inner_folds(plan: Plan) -> Bools:
    """Tell which splits have folds within their training sets."""
    pairs = plan.inner[0]
    return np.isin(np.arange(len(plan.splits)), pairs.outer[pairs.serves.any(axis=2)])


def _with_fold_options(model: MemoryStudy, changed: Mapping[str, Any]) -> MemoryStudy:
    if not changed and model.options.cv is not False:
        return model
    default = {"cv": None} if model.options.cv is False else {}
    options = Options.of(vars(model.options) | default | dict(changed))
    if options.cv is False or (options.folds_from == "labels" and "cv" in changed):
        raise OptionError(
            "With fits, cv must be a number of folds, 'loo' or a splitter. Give fold labels "
            "to one of the fitting functions, and the other fits will be put on them."
        )
    return MemoryStudy(model.design, options)


def _responses(design: Design, names: list[str]) -> Floats:
    return design.y[:, [design.recipe.response_names.index(name) for name in names]]


def _same_folds(one: Folds, other: Folds) -> bool:
    return len(one.rounds) == len(other.rounds) and all(
        np.array_equal(a.labels, b.labels)
        and np.array_equal(a.splits.left_out, b.splits.left_out)
        and np.array_equal(a.splits.tested, b.splits.tested)
        for a, b in zip(one.rounds, other.rounds, strict=True)
    )

"""Repeat an analysis on permuted responses, or on rows drawn with replacement."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.comparison import in_memory
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.figures import unpenalized_rsquared
from shrinkstats.analysis.memory_study import MemoryStudy, independent_units
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.tuning import choice, plans_of, validation
from shrinkstats.arrays import Floats, Ints, ratio, slices
from shrinkstats.errors import DataError
from shrinkstats.problem import Batch
from shrinkstats.progress import progress_bar, progress_setting
from shrinkstats.validation.folds import IN_BLOCKS

# Permuted responses that share one study, and so its passes over the rows and its decompositions.
_COLUMNS_AT_ONCE = 40
_LEAST_UNITS = 3


def resampled_units(analysis: Analysis) -> Ints:
    """Number the rows or groups that are drawn or moved whole."""
    units = independent_units(analysis.study.design, analysis.options)
    if units.max() + 1 < _LEAST_UNITS:
        raise DataError(
            f"Resampling needs at least {_LEAST_UNITS} independent rows or groups; there are "
            f"{units.max() + 1}."
        )
    return units


def has_covariates(analysis: Analysis) -> bool:
    """Tell whether the user named terms to hold fixed, which a permutation test must respect."""
    return bool(analysis.options.unpenalized) and bool(analysis.recipe.unpenalized.any())


def cross_validated_rsquared(analysis: Analysis, columns: list[int]) -> float:
    """Average Q² over some responses; with covariates, as a share of what those leave."""
    rsquared = validation(analysis).errors.rsquared[choice(analysis).index]
    if has_covariates(analysis):
        rsquared = 1 - ratio(1 - rsquared, 1 - unpenalized_rsquared(analysis), otherwise=1.0)
    return float(rsquared[columns].mean())


def permuted_rsquared(analysis: Analysis, columns: list[int], count: int, seed: int) -> Floats:
    """Tune and cross-validate on permuted responses, on the same folds.

    What moves is each row's weighted distance from the mean, or from the least squares fit of
    the covariates (Freedman and Lane 1983).
    """
    study, design = in_memory(analysis), analysis.study.design
    y, q = study.sample.y[:, analysis.model.responses], len(analysis.response_names)
    units = resampled_units(analysis)
    weights = study.sample.weights
    if _is_constant_within(units, y):  # so that a unit's rows still share their response
        weights = (np.bincount(units, weights) / np.bincount(units))[units]
    root = np.sqrt(weights)[:, None]
    mean = study.response_means()[analysis.model.responses] * design.recipe.intercept
    if has_covariates(analysis):
        free = design.x[:, design.recipe.unpenalized]
        free = free - np.average(free, axis=0, weights=weights) * design.recipe.intercept
        free = ratio(free, np.linalg.norm(free, axis=0))
        mean = mean + free @ np.linalg.lstsq(free * root, (y - mean) * root)[0]
    shuffles = shuffles_of(analysis, units, y - mean, seed)
    # The recipe must count enough responses for the stacked columns; their names do not matter.
    response = design.recipe.responses[0]
    options, values = replace(analysis.options, progress=False), []
    with progress_of(analysis, count, "Permuting") as advance:
        for batch in slices(count, _COLUMNS_AT_ONCE // q):
            size = batch.stop - batch.start
            moved = [mean + ((y - mean) * root)[next(shuffles)] / root for _ in range(size)]
            stacked = np.hstack(moved)
            copies = -(-stacked.shape[1] // response.width())
            recipe = replace(design.recipe, responses=[response] * copies)
            stacked = np.resize(stacked.T, (copies * response.width(), len(y))).T
            permuted = replace(design, recipe=recipe, y=stacked, offset=None)
            shared = MemoryStudy(permuted, options, study.folds)
            for first in range(0, size * q, q):
                model = replace(analysis.model, responses=slice(first, first + q))
                values.append(
                    cross_validated_rsquared(Analysis(shared, recipe, options, model), columns)
                )
                advance(1)
    return np.array(values)


def bootstrap_coefficients(analysis: Analysis, count: int, seed: int, retune: bool) -> Floats:
    """Fit resamples of the independent units, giving (resamples, 1 + predictors, q).

    A row drawn several times appears once, with that much more weight, so its copies cannot fall
    in different folds. Resamples that cannot be tuned, as when the response is constant, are
    left out.
    """
    study, units, chosen = in_memory(analysis), resampled_units(analysis), choice(analysis).chosen
    if analysis.options.cv is not False and study.split in IN_BLOCKS:
        # Neighbours in a series are alike, so √n stretches of them are drawn whole.
        n_stretches = max(int(np.sqrt(units.max() + 1)), _LEAST_UNITS)
        units = (np.argsort(_in_order(study, units)) * n_stretches // (units.max() + 1))[units]
    options, n_units = replace(analysis.options, progress=False), units.max() + 1
    random, draws = np.random.default_rng(seed), []

    def held(batch: Batch) -> Floats:
        coefficients: Floats = analysis.method.fitted(analysis.model.view(batch).problem, chosen)[0]
        return coefficients

    with progress_of(analysis, count, "Resampling") as advance:
        for _ in range(count):
            times = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)[units]
            rows = np.flatnonzero(times)
            # Coefficients can be compared only if the columns keep their meaning.
            design = study.design.take(rows)
            weights = {"weights": times[rows] * design.weights}
            design = replace(design, extras=design.extras | weights)
            with suppress(DataError):
                if retune:
                    folds = None if options.cv is False else study.folds.subset(rows)
                    again = MemoryStudy(design, options, folds)
                    fitted = estimate(Analysis(again, design.recipe, options, analysis.model))
                    draws.append(fitted.coefficients)
                else:
                    whole = MemoryStudy(design, Options(options.standardize)).whole()
                    draws.append(whole.solve(held))
            advance(1)
    if len(draws) < 2:
        raise DataError("Too few of the resamples could be fitted; there are too few rows.")
    return np.array(draws)


@contextmanager
def progress_of(analysis: Analysis, count: int, label: str) -> Iterator[Callable[[float], None]]:
    """Show progress through ``count`` repetitions, as the fit's options ask."""
    with progress_setting(analysis.options.progress), progress_bar(count, label) as advance:
        yield advance


def _is_constant_within(units: Ints, y: np.ndarray) -> bool:
    spread = np.abs(y - y[np.unique(units, return_index=True)[1][units]])
    return bool((spread <= 1e-12 * np.ptp(y, axis=0)).all())


def _in_order(study: MemoryStudy, units: Ints) -> Ints:
    """List the units from the first in time to the last."""
    first = np.unique(units, return_index=True)[1]
    return np.argsort(first if study.times is None else study.times[first], kind="stable")


def _batches(analysis: Analysis) -> Ints | None:
    """Give the user's own folds, if they hold several rows each: they may well be batches."""
    plan = plans_of(analysis)[0]
    is_given = analysis.options.folds_from != "rules" and not plan.ordered
    return plan.blocks.labels if is_given and 2 * len(plan.blocks) <= analysis.study.n else None


def shuffles_of(analysis: Analysis, units: Ints, y: np.ndarray, seed: int) -> Iterator[Ints]:
    """Yield, for every row, the row whose response it takes, keeping the responses' dependence.

    Units that have one response trade it; a series slides along itself and its mirror image.
    Other groups trade all their responses with a group of the same size, in shuffled order. The
    user's folds count as groups; units within them trade only among themselves.
    """
    random, batches = np.random.default_rng(seed), _batches(analysis)
    if batches is not None and units.max() + 1 == len(units):
        units = batches
    sizes, first = np.bincount(units), np.unique(units, return_index=True)[1]
    kinds = np.zeros(len(sizes), dtype=int)
    if batches is not None and len(sizes) >= 2 * (batches.max() + 1):
        kinds = batches[first].astype(int)
    constant, in_order = _is_constant_within(units, y), _in_order(in_memory(analysis), units)
    by_unit = np.lexsort((units, sizes[units], kinds[units]))
    circle = first[in_order]
    if analysis.recipe.classes is None:
        # Joining a drifting series end to start would put a jump in it, which no fit predicts.
        circle = np.concatenate([circle, circle[::-1]])
    while True:
        if constant and plans_of(analysis)[0].ordered:
            source = np.roll(circle, random.integers(len(circle)))[np.argsort(in_order)][units]
            if np.ptp(y[source], axis=0).all() or not np.ptp(y, axis=0).all():
                yield source
        elif constant:
            order, source = random.permutation(len(first)), np.empty(len(first), dtype=int)
            source[np.argsort(kinds, kind="stable")] = order[
                np.argsort(kinds[order], kind="stable")
            ]
            yield first[source][units]
        else:
            keys = random.random(len(units)), random.permutation(len(sizes))[units], sizes[units]
            source = np.empty(len(units), dtype=int)
            source[by_unit] = np.lexsort((*keys, kinds[units]))
            yield source

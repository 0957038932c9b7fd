"""Repeat a selection on random halves of the rows, for its stability and for valid intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy, independent_units
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError, ShrinkstatsError
from shrinkstats.formula import Design
from shrinkstats.formula.penalized import whole_term_names, whole_terms
from shrinkstats.formula.recipe import check_measured
from shrinkstats.inference.sandwich import RobustFit, independent_columns, robust_fit
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch
from shrinkstats.progress import progress_bar, progress_setting
from shrinkstats.validation.plan import Plan

_FEWEST_UNITS = 8

Selector: TypeAlias = Callable[[Analysis, Plan, Grid], Iterator[Bools]]


@dataclass(frozen=True, eq=False)
class SplitFit:
    """A selection on some rows, and least squares on the others.

    Attributes
    ----------
    selects
        Which rows made the selection.
    columns
        The design's columns in ``fit``: the selected and the unpenalized.
    n_trimmed
        How many more were selected than the other rows could support.
    """

    selects: Bools
    columns: Ints
    n_trimmed: int
    grouped: bool
    fit: RobustFit


def selection_units(analysis: Analysis) -> Ints:
    """Number what each column is selected as: a part of its term or block, or itself."""
    recipe = analysis.recipe
    return (
        whole_terms(recipe) if analysis.method.selects == "terms" else np.arange(recipe.n_columns)
    )


def unit_names(analysis: Analysis) -> pd.Index:
    """Name the `selection_units`."""
    recipe = analysis.recipe
    return (
        pd.Index(whole_term_names(recipe)) if analysis.method.selects == "terms" else recipe.names
    )


def open_units(analysis: Analysis) -> Ints:
    """List the units that the method may leave out."""
    return np.unique(selection_units(analysis)[~analysis.recipe.unpenalized])


def selected_names(analysis: Analysis, slopes: Floats) -> list[str]:
    """Name the open units that have a slope."""
    chosen = (slopes != 0) & ~analysis.recipe.unpenalized
    return list(unit_names(analysis)[np.unique(selection_units(analysis)[chosen])])


def selections(analysis: Analysis, plan: Plan, candidate: Grid) -> Iterator[Bools]:
    """Yield which penalized columns each of a plan's training sets selects."""

    def work(batch: Batch) -> Bools:
        coefs = analysis.method.path(batch.problem, candidate).coefficients()
        return np.asarray(coefs.any(axis=(2, 3)))

    for _, selected in analysis.model.run(plan.sets, candidate, work, ""):
        yield from selected


def selection_frequencies(
    analysis: Analysis, n_pairs: int, seed: int, select: Selector = selections
) -> Floats:
    """Give the share of half-samples in which the chosen candidate selects each unit.

    The halves come in complementary pairs (Meinshausen and Bühlmann 2010; Shah and Samworth 2013).
    """
    units = selection_units(analysis)
    candidate = analysis.method.grid_for_share(choice(analysis).chosen, 0.5)
    penalized_units = units[~analysis.recipe.unpenalized]
    plans = _halved(analysis, n_pairs, seed).plans
    counts, n_halves = np.zeros(units.max() + 1), 2 * len(plans)
    with (
        progress_setting(analysis.options.progress),
        progress_bar(n_halves, "Subsampling") as advance,
    ):
        while plans:  # each is let go in turn, with its cross-products
            with progress_setting(False):
                for selected in select(analysis, plans.pop(), candidate):
                    counts[np.unique(penalized_units[selected])] += 1
            advance(2)
    return counts / n_halves


def split_fit(analysis: Analysis, column: int, seed: int) -> SplitFit:
    """Scale, tune and select on one half, and fit the selection on the other."""
    check_measured(analysis.recipe, "split_inference")
    design, study = analysis.study.design, _halved(analysis, 1, seed)
    units = independent_units(design, study.options)
    if units.max() + 1 < _FEWEST_UNITS:
        raise DataError(
            f"split_inference needs at least {_FEWEST_UNITS} independent rows or groups, to put "
            f"half on each side; there are {units.max() + 1}."
        )
    selects = study.plans[0].blocks.labels == 0
    x = design.relearn(np.flatnonzero(selects))[1]
    sizes = _selected_sizes(analysis, design, x, selects, column, seed)
    free, intercept = analysis.recipe.unpenalized, analysis.recipe.intercept
    # Least squares on nearly as many columns as rows would give useless intervals.
    room = max((np.count_nonzero(~selects) - free.sum() - intercept) // 2, 0)
    kept = sizes > (np.sort(sizes)[-room - 1] if room < len(sizes) else 0.0)
    columns = np.concatenate([np.flatnonzero(free), np.flatnonzero(kept)])
    columns = np.sort(columns[independent_columns(x[:, columns], intercept)])

    y = design.target[:, analysis.model.responses.start + column]
    weights, others = design.weights, ~selects
    fit = robust_fit(x[:, columns][others], y[others], weights[others], units[others], intercept)
    n_trimmed = int(np.count_nonzero(sizes) - kept.sum())
    return SplitFit(selects, columns, n_trimmed, bool(units.max() + 1 < len(y)), fit)


def _halved(analysis: Analysis, n_pairs: int, seed: int) -> MemoryStudy:
    """Split the rows in two some times over, keeping groups and replicates together."""
    design = analysis.study.design
    options = replace(analysis.options, cv=2, split="random", repeats=n_pairs, seed=seed)
    return MemoryStudy(design, options)


def _selected_sizes(
    analysis: Analysis, design: Design, x: Floats, rows: Bools, column: int, seed: int
) -> Floats:
    """Repeat the analysis on some rows; give each column's unit's largest standardized slope."""
    half = replace(design, x=x).take(rows)  # x has already learned from these rows
    options = replace(analysis.options, cv=None, split="random", repeats=1, seed=seed)
    model = replace(analysis.model, method=analysis.method.for_share(0.5))
    try:
        fitted = estimate(Analysis(MemoryStudy(half, options), half.recipe, options, model))
    except ShrinkstatsError as error:
        raise type(error)(f"split_inference repeats the fit on half of the rows. {error}") from None
    slopes = np.abs(fitted.coefficients[1:, column]) * fitted.sd * ~design.recipe.unpenalized
    units = selection_units(analysis)
    largest = np.zeros(units.max() + 1)
    np.maximum.at(largest, units, slopes)
    return largest[units]

"""The parts of a result that come from the fit to all rows."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, ratio
from shrinkstats.inference.residuals import ResidualProducts
from shrinkstats.notes import Note, note
from shrinkstats.notes.phrases import MOST_LISTED
from shrinkstats.problem import Batch, Geometry, Path, Problem


@dataclass(frozen=True, eq=False)
class Estimate:
    """The fitted model.

    Attributes
    ----------
    coefficients
        In original units, (1 + predictors, q). The intercept's row is zero if there is none.
    tuning
        The chosen parameters, with any that the fit worked out from them.
    details
        The path's details.
    sd, divisors
        Each predictor's standard deviation (zero if constant), and what the fit divided it by.
    """

    coefficients: Floats
    tuning: dict[str, float]
    details: dict[str, float]
    sd: Floats
    divisors: Floats


@dataclass(frozen=True, eq=False)
class Facts:
    """Sizes, sums of squares and notes.

    Attributes
    ----------
    n_free
        The rank of the intercept and unpenalized columns.
    rss, tss, centered_tss, uncentered_tss
        For each response. ``tss`` is centred if there is an intercept.
    """

    n: int
    n_dropped: int
    n_free: float
    total_weight: float
    log_weight: float
    rss: Floats
    tss: Floats
    centered_tss: Floats
    uncentered_tss: Floats
    notes: tuple[Note, ...]


@part("estimate")
def estimate(analysis: Analysis) -> Estimate:
    """Fit the chosen candidate."""
    chosen = choice(analysis).chosen

    def work(problem: Problem) -> Estimate:
        path, layout = analysis.method.path(problem, chosen), problem.layout
        tuning = chosen.setting()
        details = {name: float(values[0, 0]) for name, values in path.details.items()}
        for name in analysis.method.parameters():
            if name in details and name != "df":
                tuning[name] = type(tuning.get(name, 0.0))(details[name])
        sd = np.empty(len(layout.x_shift))
        spread = problem.moments.spread[0, int(layout.intercept) : layout.x.stop]
        sd[layout.order] = np.sqrt(spread.clip(min=0) / problem.raw.weights[0])
        divisors = sd**layout.scale_power if layout.divisors is None else layout.divisors
        for block in analysis.recipe.blocks:
            divisors[block.columns] = divisors[block.columns] if block.kind == "block" else 1.0
        return Estimate(problem.coefficients(path)[0, 0], tuning, details, sd, divisors)

    return analysis.solve(work)


def chosen_path(analysis: Analysis, problem: Problem) -> Path:
    """Express the estimate as a path of one candidate on the full problem, without refitting."""
    slopes = estimate(analysis).coefficients[1:][problem.layout.penalized]
    scaled = ratio(slopes, problem.inverse_scale[0][:, None]) / problem.y_scale[0]
    return Path(scaled[None, :, None, :])


@part("facts")
def facts(analysis: Analysis) -> Facts:
    """Measure the fit on its training rows."""
    study, chosen = analysis.study, choice(analysis).chosen

    def work(batch: Batch) -> Facts:
        batch = analysis.model.view(batch)
        problem, every_block = batch.problem, np.arange(len(batch.blocks))[None]
        rss = batch.block_errors(chosen_path(analysis, problem), every_block).sum(axis=(0, 1, 2))
        tss = problem.moments.spread[0, problem.layout.y][problem.responses]
        weight = float(problem.raw.weights[0])
        mean = study.response_means()[problem.responses]
        about_zero = weight * mean**2
        centered, uncentered = (
            (tss, tss + about_zero) if study.recipe.intercept else (tss - about_zero, tss)
        )
        notes = (
            *analysis.method.notes(problem, chosen, estimate(analysis).details),
            *column_notes(analysis),
            *_response_notes(analysis),
            *study.notes(),
        )
        n_free = float(problem.moments.free_rank[0])
        return Facts(
            study.n,
            study.n_dropped,
            n_free,
            weight,
            study.log_weight,
            rss,
            tss,
            centered,
            uncentered,
            notes,
        )

    return study.whole().solve(work)


@part("degrees_of_freedom")
def degrees_of_freedom(analysis: Analysis) -> float:
    """Count the effective parameters besides the intercept; NaN if the method has no such count."""
    chosen, penalized = choice(analysis).chosen, estimate(analysis).details.get("df")
    if penalized is None:
        penalized = analysis.solve(lambda full: analysis.method.degrees_of_freedom(full, chosen))
    return penalized + facts(analysis).n_free - analysis.recipe.intercept


@part("coefficient_path")
def coefficient_path(analysis: Analysis) -> Floats:
    """Fit every candidate, as (candidates, 1 + predictors, q)."""
    grid, method = choice(analysis).grid, analysis.method
    path: Floats = analysis.solve(lambda problem: problem.coefficients(method.path(problem, grid)))[
        0
    ]
    return path


@part("geometry")
def geometry(analysis: Analysis) -> Geometry:
    """Put the training set in canonical coordinates."""
    estimate(analysis)
    return analysis.solve(Geometry.of)


@part("residual_products")
def residual_products(analysis: Analysis) -> ResidualProducts:
    """Multiply the residuals by the fit and by each predictor."""
    return analysis.solve(
        lambda problem: ResidualProducts.of(problem, chosen_path(analysis, problem))
    )


def column_notes(analysis: Analysis) -> list[Note]:
    """Name the constant columns, and a spectrum that was standardized."""
    notes, study = [], analysis.study
    if len(constant := np.flatnonzero(estimate(analysis).sd == 0)):
        names = tuple(analysis.recipe.names[constant[:MOST_LISTED]])
        notes.append(note("constant_columns", names=names, count=len(constant)))
    scaled = analysis.options.standardize is True and analysis.method.shrinks
    if scaled and isinstance(study, MemoryStudy) and study.looks_like_spectra():
        notes.append(note("standardized_spectrum"))
    return notes


def _response_notes(analysis: Analysis) -> list[Note]:
    """Point out a response with two values, which is probably a yes or no."""
    study = analysis.study
    if len(analysis.response_names) != 1 or not isinstance(study, MemoryStudy):
        return []
    y = study.design.y[:, analysis.model.responses.start]
    return [note("two_values")] * bool(len(y) > 2 and ((y == y.min()) | (y == y.max())).all())

"""Principal component analysis (Pearson 1901, Hotelling 1933): the method, and its parts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.calibration import units_of
from shrinkstats.analysis.ranges import check_range
from shrinkstats.analysis.tuning import Choice, choice, plans_of, tune
from shrinkstats.arrays import Floats
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.inference.reconstruction import cell_errors, fewest_adequate, relative_errors
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.pcr import PCR
from shrinkstats.notes import Note
from shrinkstats.problem import Problem
from shrinkstats.validation.row_scores import Examiner

_ADEQUATE_SHARE = 0.999
_LEAST_ROWS_TO_TUNE = 4


@dataclass(frozen=True, eq=False)
class PCA(PCR):
    """The leading principal components of the predictors."""

    name = "pca"
    title = "Principal component analysis"
    phrase = "principal component analysis"
    citation = "Hotelling 1933"
    default_rule = "min"
    takes_unpenalized = False
    threaded = True
    rules = Method.rules  # type: ignore[assignment]
    growth = 2


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Each candidate's held-out squared error as a share of that without components, and its SE."""

    error: Floats
    se: Floats

    def pick(self, rule: str) -> int:
        """Choose a candidate."""
        return fewest_adequate(self.error, self.se, _ADEQUATE_SHARE, rule)


@dataclass(frozen=True, eq=False)
class Variances:
    """The variances of all the components, with facts about the rows.

    Attributes
    ----------
    unit
        What turns the scaled columns into R's, whose standard deviations divide by n - 1.
    """

    variances: Floats
    unit: float
    n: int
    n_dropped: int
    folds: str
    notes: tuple[Note, ...]


@part("pca_variances")
def pca_variances(analysis: Analysis) -> Variances:
    """Decompose all the rows."""
    study, folds, notes = analysis.study, "", list[Note]()
    if analysis.options.cv is not False:
        folds, notes = study.describe_folds()
    notes = [*notes, *study.notes()]

    def work(problem: Problem) -> Variances:
        spectrum, shortfall = problem.spectrum(), 1 - 1 / study.n
        unit = shortfall ** (problem.layout.scale_power / 2)
        squares = spectrum.eigenvalues[0, : spectrum.rank[0]]
        variances = squares * unit**2 / (problem.raw.weights[0] * shortfall)
        return Variances(variances, unit, study.n, study.n_dropped, folds, tuple(notes))

    return analysis.solve(work)


@part("pca_reconstruction")
def pca_reconstruction(analysis: Analysis) -> Reconstruction:
    """Cross-validate the candidates. Tuning leaves its errors here."""
    return reconstruct(analysis, choice(analysis).grid)


@part("pca_reconstruction_by_component")
def by_component(analysis: Analysis) -> Floats:
    """Give the held-out errors of the first 1, 2, ... of the fit's components."""
    wanted, known = np.arange(1, count_of(analysis) + 1), choice(analysis).grid["ncomp"]
    if np.isin(wanted, known).all():
        return pca_reconstruction(analysis).error[np.searchsorted(known, wanted)]
    return reconstruct(analysis, Grid({"ncomp": wanted})).error


def count_of(analysis: Analysis) -> int:
    """Count the components that were kept."""
    return int(factor_model(analysis).rotation.shape[1])


def fit(analysis: Analysis) -> Analysis:
    """Choose the number of components, in place of a regression's choice, and fit them."""
    recipe = analysis.recipe
    if not recipe.intercept or recipe.offsets:
        raise FormulaError("pca always centres the columns, and takes no offset or '- 1'.")
    if not recipe.n_columns:
        raise FormulaError("The formula gives pca no columns.")
    check_range(analysis)
    grid = analysis.solve(analysis.method.grid)
    if not len(pca_variances(analysis).variances):
        raise DataError("Every column is constant, so there are no components.")
    if len(grid) == 1:
        analysis.parts[choice.key] = Choice(grid, 0, None)
    elif analysis.options.cv is False or analysis.study.n < _LEAST_ROWS_TO_TUNE:
        raise OptionError(
            f"Choosing the components needs cross-validation, and at least {_LEAST_ROWS_TO_TUNE} "
            "rows. Give ncomp."
        )
    else:
        analysis.parts[choice.key] = tune(
            analysis, grid, lambda wanted, _: reconstruct(analysis, wanted), pca_reconstruction
        )
    factor_model(analysis)
    return analysis


def reconstruct(analysis: Analysis, grid: Grid) -> Reconstruction:
    """Predict each cell of the held-out rows from the rest of its row."""
    method, counts = analysis.method, np.r_[0, grid["ncomp"].astype(int)]
    assert isinstance(method, PCA)

    def measure(problem: Problem) -> Callable[[Floats], Floats]:
        factors = method.factors(problem, grid.take(len(grid) - 1))
        directions = factors.weights * factors.rotation.any(axis=1, keepdims=True)
        return lambda rows: cell_errors(problem.transform(rows)[0], directions, counts)

    tested = Examiner(analysis.model, grid, measure, reads_columns=True).test(plans_of(analysis))
    # Summed within independent units, over any repeats, so that the standard error is theirs.
    units = units_of(analysis.study, tested.row)
    sums = np.zeros((units.max() + 1, len(counts)))
    np.add.at(sums, units, tested.values * analysis.study.design.weights[tested.row, None])
    return Reconstruction(*relative_errors(sums[:, 1:], sums[:, 0], np.ones(len(sums))))

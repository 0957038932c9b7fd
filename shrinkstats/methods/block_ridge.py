"""Ridge regression with a constant for each block: b minimises RSS + Σ δ_k ‖b_k‖², δ by REML."""

from dataclasses import dataclass, field, replace

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.reml import Likelihood
from shrinkstats.methods.reml_diagonal import diagonalised
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem

# Newton's steps together take about as long as this many decompositions.
_DECOMPOSITIONS = 3


@dataclass(frozen=True, eq=False)
class BlockRidge(Method):
    """What `Ridge` becomes when the formula has blocks, smooths or random intercepts.

    Block 0 holds the penalized columns that lie in no block, and ``delta`` can fix its constant.
    There is a single candidate, which finds the constants again in every training set.
    """

    delta: Tunable = None
    _block_of_column: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    _is_unscaled: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))

    name = "ridge"
    variant = "blocks"
    title = "Ridge regression with several priors"
    phrase = "ridge regression with several priors"
    citation = "Lindley and Smith 1972"
    does = (
        "gives each block of coefficients, set of random intercepts and smooth a ridge constant δ "
        "of its own, estimated by restricted maximum likelihood"
    )
    takes_unpenalized = True
    takes_blocks = frozenset({"block", "random", "smooth"})
    threaded = True
    default_rule = "reml"
    rules = ("reml",)

    def with_blocks(self, block_of_column: Ints, is_unscaled: Bools) -> Method:
        """Take other blocks, or without any, be plain ridge again."""
        from shrinkstats.methods.ridge import Ridge  # which imports this module

        if not block_of_column.any():
            return Ridge(self.delta)
        return replace(self, _block_of_column=block_of_column, _is_unscaled=is_unscaled)

    def check_rule(self, rule: str) -> None:
        """Refuse any rule but REML."""
        if rule != "reml":
            raise OptionError(
                "With block(), s() or (1|group), ridge chooses each delta by REML, so "
                f"select={rule!r} has no say. Leave it out."
            )

    def is_fixed(self) -> bool:
        """There is one candidate."""
        return True

    def grid(self, problem: Problem) -> Grid:
        """List the only candidate."""
        return Grid({})

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Estimate the variances in each set, and give the posterior means under them."""
        blocks, given = self._block_of_column, self.given_variances()
        coefficients = np.zeros((problem.n_sets, problem.p))
        variances, df = np.zeros((2, problem.n_sets, len(given)))
        for k, (rows, z, rss) in enumerate(_condensed(problem)):
            units = self.units(problem.inverse_scale[k])
            rows *= units
            likelihood, axes = diagonalised(Likelihood.of(rows, blocks, z, rss, problem.dof[k]))
            best = likelihood.maximum(given)
            solved = best.solved if axes is None else axes @ best.solved
            coefficients[k] = units * best.variances[blocks] * (solved @ rows)
            variances[k], df[k] = best.variances, likelihood.degrees_of_freedom(best)
        details = {"df": df.sum(axis=1, keepdims=True)}
        for block in range(len(given)):
            details |= {f"variance {block}": variances[:, [block]], f"df {block}": df[:, [block]]}
        return Path(coefficients[:, :, None, None], details=details)

    @property
    def block_of_column(self) -> Ints:
        """Each penalized column's block."""
        return self._block_of_column

    def units(self, inverse_scale: Floats) -> Floats:
        """Give the multipliers that undo the scaling of indicators and wiggles."""
        return np.where(self._is_unscaled, ratio(1.0, inverse_scale), 1.0)

    def given_variances(self) -> Floats:
        """Give 1/δ for each block; NaN where it is to be estimated."""
        given = np.full(self._block_of_column.max() + 1, np.nan)
        if self.delta is None:
            return given
        deltas = candidates("delta", self.delta)
        if len(deltas) > 1 or deltas[0] == 0 or self._block_of_column.all():
            raise OptionError(
                "With block(), s() or (1|group), delta can only be one positive number, for the "
                "penalized terms outside those. To leave terms unshrunk, name them in unpenalized."
            )
        given[0] = 1 / deltas[0]
        return given

    def by_block(self, details: dict[str, float], what: str) -> Floats:
        """Read each block's ``"variance"`` or ``"df"`` from a fit's details."""
        return np.array([details[f"{what} {k}"] for k in range(self._block_of_column.max() + 1)])

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say that the cross-validation covers the choice of the constants."""
        return [note("reml_in_folds")]

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Add Newton's steps to the cost of the spectrum."""
        return _DECOMPOSITIONS * Method.cost(self, n, p, grid)


def _condensed(problem: Problem) -> list[tuple[Floats, Floats, float]]:
    """Give each set as independent rows of X, with y in those rows and its squares outside them."""
    if (triangles := problem.triangles()) is not None:
        return [(rows, z[:, 0], float(rss[0])) for rows, z, rss in triangles]
    spectrum = problem.spectrum()
    problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
    rows = (spectrum.basis.leading() * spectrum.d[:, None]).mT
    return [
        (rows[k, :rank], spectrum.z[k, :rank, 0], spectrum.rss[k, 0])
        for k, rank in enumerate(spectrum.rank.clip(min=1))
    ]

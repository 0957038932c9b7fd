"""Orthogonal projections to latent structures (Trygg and Wold 2002).

The fit is PLS's. Its scores are turned, within the space that they span, so that the first carry
all that predicts the responses and the others are uncorrelated with them.
"""

from dataclasses import dataclass

import numpy as np

from shrinkstats.methods.base import Factors
from shrinkstats.methods.components import ComponentMethod
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.pls import PLS
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem

# Beside the largest, a direction of the fitted responses that is this small is rounding error.
_NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class OPLS(ComponentMethod):
    """PLS, with its factors split into predictive and orthogonal ones."""

    name = "opls"
    title = "Orthogonal PLS"
    phrase = "orthogonal partial least squares regression"
    citation = "Trygg and Wold 2002"
    does = (
        "predicts as PLS does, and separates the factors that predict the {responses} from those "
        "that are uncorrelated with the {responses}"
    )
    rotates = True
    projects = True
    threaded = True
    joint = True

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit PLS."""
        return PLS().path(problem, grid)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the predictive factors, then the orthogonal ones."""
        return predictive_first(problem, PLS().factors(problem, chosen))

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say how to read the factors."""
        reading = [note("orthogonal_factors", single=problem.q == 1)] * (
            details["ncomp"] > problem.q
        )
        return [*reading, *ComponentMethod.notes(self, problem, chosen, details)]

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give PLS's."""
        return PLS().degrees_of_freedom(problem, chosen)

    def vectors(self, grid: Grid) -> int:
        """Give PLS's."""
        return PLS().vectors(grid)

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Give PLS's."""
        return PLS().cost(n, p, grid)


def predictive_first(problem: Problem, factors: Factors) -> Factors:
    """Turn PLS's factors into those of OPLS, with a predictive one for each fitted direction."""
    rotation, weights = np.zeros((2, *factors.rotation.shape))
    for index, (old, sxy) in enumerate(zip(factors.rotation, problem.sxy, strict=True)):
        if not (count := int(old.any(axis=0).sum())):
            continue
        fitted, sizes, _ = np.linalg.svd(old[:, :count].T @ sxy, full_matrices=False)
        rank = int(np.sum(sizes > _NEGLIGIBLE * sizes[0]))
        # Taking the last PLS scores first leaves each orthogonal factor to the earliest that can
        # make it, so that it does not change when more are added.
        turn = np.linalg.qr(np.hstack([fitted[:, :rank], np.eye(count)[:, ::-1]]))[0]
        # The weights are those of deflation: the orthogonal factors are removed first.
        turned = old[:, :count] @ turn[:, np.r_[count - 1 : rank - 1 : -1, :rank]]
        orthonormal, triangle = np.linalg.qr(turned)
        rotation[index, :, :count] = np.roll(turned, rank, axis=1)
        weights[index, :, :count] = np.roll(
            orthonormal * np.sign(triangle.diagonal()), rank, axis=1
        )
    return Factors(rotation, weights)

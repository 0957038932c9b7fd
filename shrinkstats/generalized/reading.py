"""Read an analysis with a family: its outcomes, its penalties and its linear predictors."""

from typing import Any, cast

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.study import blank_layout
from shrinkstats.arrays import Floats, ratio
from shrinkstats.errors import DataError
from shrinkstats.generalized.families import FAMILIES, Family, Outcomes
from shrinkstats.generalized.training import Setup
from shrinkstats.methods.grid import Grid


def family_of(analysis: Analysis) -> Family:
    """Give the family."""
    return FAMILIES[cast(Any, analysis.method).family]


def outcomes_of(analysis: Analysis) -> Outcomes:
    """Read the response of the rows used."""
    design = analysis.study.design
    return read_outcomes(analysis, design.y, design.weights, design.offset)


def read_outcomes(
    analysis: Analysis, y: Floats, weights: Floats, offset: Floats | None
) -> Outcomes:
    """Read one column of counts, or two of labels' indicators or of successes and failures."""
    trials = y.sum(axis=1) if y.shape[1] == 2 else 1.0
    share = ratio(y[:, analysis.model.responses.start], np.asarray(trials))
    offset = np.zeros(len(y)) if offset is None else offset
    return Outcomes(family_of(analysis), share, weights * trials, offset)


def linear_predictors(coefficients: Floats, x: Floats, offset: Floats) -> Floats:
    """Apply coefficients (..., 1 + predictors) to rows, giving (..., rows)."""
    eta: Floats = coefficients[..., 1:] @ x.T + coefficients[..., :1] + offset
    return eta


def setup_of(analysis: Analysis) -> Setup:
    """Gather what all the training sets have in common."""
    method, layout = cast(Any, analysis.method), blank_layout(analysis.recipe, analysis.options)
    return Setup(layout, method.settings, getattr(method, "adaptive", False)).freed()


def separated(analysis: Analysis, by: str, remedy: str) -> DataError:
    """Make the error for a likelihood that has no maximum."""
    is_binomial = family_of(analysis).name == "binomial"
    what = "the two outcomes" if is_binomial else "some counts of 0 from the rest"
    return DataError(
        f"The fit does not settle, because {by} separate {what}, so that some coefficients would "
        f"be infinite. {remedy}, or merge the levels that have only one outcome."
    )


def penalties_of(grid: Grid) -> tuple[Floats, Floats]:
    """Give each candidate's λ and δ."""
    lams, deltas = (
        grid[name] if name in grid else np.zeros(len(grid)) for name in ("lam", "delta")
    )
    return lams, deltas

"""A ridge fit's priors, whether it has one or several, in the terms of plain ridge."""

from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Bools, Floats
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.inference.priors import rescaled, typical_variances
from shrinkstats.methods.block_ridge import BlockRidge
from shrinkstats.problem import Geometry


def has_several_priors(analysis: Analysis) -> bool:
    """Tell whether blocks of columns have ridge constants of their own."""
    return isinstance(analysis.method, BlockRidge)


def has_random_intercepts(analysis: Analysis) -> bool:
    """Tell whether the formula has a term such as ``(1|site)``."""
    return any(block.kind == "random" for block in analysis.recipe.blocks)


def models_groups(analysis: Analysis) -> bool:
    """Tell whether the column that ``groups`` names has a random intercept."""
    groups, blocks = analysis.options.groups, analysis.recipe.blocks
    factors = (
        each.name[1:-1].partition("|")[2].strip(" `") for each in blocks if each.kind == "random"
    )
    return isinstance(groups, str) and groups in factors


def named_columns(analysis: Analysis) -> Bools:
    """Mark the columns that are neither random intercepts nor a smooth's wiggles."""
    is_named = np.ones(analysis.recipe.n_columns, dtype=bool)
    for block in analysis.recipe.blocks:
        is_named[block.columns] = block.kind == "block"
    return is_named


def is_estimated(analysis: Analysis) -> bool:
    """Tell whether the data chose the prior."""
    return has_several_priors(analysis) or choice(analysis).rule is not None


def fitted_smoother(analysis: Analysis) -> tuple[Geometry, float]:
    """Give a geometry and a δ in which plain ridge gives this fit."""
    method, fit = analysis.method, estimate(analysis)
    if isinstance(method, BlockRidge):
        return _scaled(analysis, method.by_block(fit.details, "variance")), 1.0
    return geometry(analysis), (fit.details | fit.tuning).get("delta", 0.0)


def fitted_delta(analysis: Analysis) -> float:
    """Give the δ that stands for the fit in `prior_geometry`."""
    return 1.0 if has_several_priors(analysis) else fitted_smoother(analysis)[1]


def prior_geometry(analysis: Analysis) -> Geometry:
    """Give the geometry in which all penalized columns have one prior."""
    return _typical(analysis)[1] if has_several_priors(analysis) else geometry(analysis)


def with_new_levels(analysis: Analysis, law: RidgePosterior) -> RidgePosterior:
    """Tell a posterior how much the intercept of a level that it has not seen may vary."""
    if not has_random_intercepts(analysis):
        return law
    blocks = zip(analysis.recipe.blocks, _typical(analysis)[0][1:], strict=True)
    found = [(block.columns, variance) for block, variance in blocks if block.kind == "random"]
    return replace(law, random_intercepts=tuple(found))


@part("typical_priors")
def _typical(analysis: Analysis) -> tuple[Floats, Geometry]:
    """Give each block's posterior median variance, and the geometry scaled by those."""
    method = analysis.method
    assert isinstance(method, BlockRidge)
    variances = method.by_block(estimate(analysis).details, "variance")
    unscaled = _scaled(analysis, np.ones(len(variances)))
    typical = typical_variances(unscaled, method.block_of_column, variances)
    typical = np.where(np.isnan(method.given_variances()), typical, variances)
    return typical, _scaled(analysis, typical)


def _scaled(analysis: Analysis, variances: Floats) -> Geometry:
    method, whole = analysis.method, geometry(analysis)
    assert isinstance(method, BlockRidge)
    deviations = np.sqrt(variances)[method.block_of_column]
    return rescaled(whole, method.units(whole.inverse_scale) * deviations)

"""The posterior of a ridge fit."""

from dataclasses import replace

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.priors import (
    fitted_delta,
    is_estimated,
    named_columns,
    prior_geometry,
    with_new_levels,
)
from shrinkstats.formula.aliases import redundant_sums
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.inference.targets import Coordinates


@part("coordinates")
def coordinates(analysis: Analysis) -> Coordinates:
    """Give the geometry, with the common shift of each one-hot factor's levels pinned."""
    families = redundant_sums(analysis.recipe.layout) if analysis.method.one_hot else []
    # Random intercepts are drawn about the intercept, so their common shift is real uncertainty.
    named = named_columns(analysis)
    families = [family for family in families if named[family[0][0]]]
    return Coordinates.pinning(prior_geometry(analysis), families)


@part("integrated_posterior")
def integrated_posterior(analysis: Analysis) -> RidgePosterior:
    """Integrate δ out of the posterior."""
    law = RidgePosterior.integrated(prior_geometry(analysis))
    return with_new_levels(analysis, replace(law, pinned=coordinates(analysis).pinned))


def posterior_at(analysis: Analysis, delta: float) -> RidgePosterior:
    """Condition the posterior on one δ."""
    law = RidgePosterior.at(prior_geometry(analysis), delta)
    return with_new_levels(analysis, replace(law, pinned=coordinates(analysis).pinned))


def posterior_law(analysis: Analysis, integrate: bool | None) -> RidgePosterior:
    """Give the posterior; by default δ is integrated out if it was tuned."""
    if is_estimated(analysis) if integrate is None else integrate:
        return integrated_posterior(analysis)
    return posterior_at(analysis, fitted_delta(analysis))

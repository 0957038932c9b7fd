"""The posterior of a ridge fit."""

from dataclasses import replace

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.tuning import choice
from shrinkstats.formula.aliases import redundant_sums
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.inference.targets import Coordinates


@part("coordinates")
def coordinates(analysis: Analysis) -> Coordinates:
    """Give the geometry, with the common shift of each one-hot factor's levels pinned."""
    families = redundant_sums(analysis.recipe.layout) if analysis.method.one_hot else []
    return Coordinates.pinning(geometry(analysis), families)


@part("integrated_posterior")
def integrated_posterior(analysis: Analysis) -> RidgePosterior:
    """Integrate δ out of the posterior."""
    law = RidgePosterior.integrated(geometry(analysis))
    return replace(law, pinned=coordinates(analysis).pinned)


def posterior_at(analysis: Analysis, delta: float) -> RidgePosterior:
    """Condition the posterior on one δ."""
    law = RidgePosterior.at(geometry(analysis), delta)
    return replace(law, pinned=coordinates(analysis).pinned)


def posterior_law(analysis: Analysis, integrate: bool | None) -> RidgePosterior:
    """Give the posterior; by default δ is integrated out if it was tuned."""
    if choice(analysis).rule is not None if integrate is None else integrate:
        return integrated_posterior(analysis)
    return posterior_at(analysis, estimate(analysis).tuning["delta"])

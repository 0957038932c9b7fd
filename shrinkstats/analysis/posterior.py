"""The posterior of a ridge fit."""

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.tuning import choice
from shrinkstats.inference.posterior import RidgePosterior


@part("integrated_posterior")
def integrated_posterior(analysis: Analysis) -> RidgePosterior:
    """Integrate δ out of the posterior."""
    return RidgePosterior.integrated(geometry(analysis))


def posterior_law(analysis: Analysis, integrate: bool | None) -> RidgePosterior:
    """Give the posterior; by default δ is integrated out if it was tuned."""
    if choice(analysis).rule is not None if integrate is None else integrate:
        return integrated_posterior(analysis)
    return RidgePosterior.at(geometry(analysis), estimate(analysis).tuning["delta"])

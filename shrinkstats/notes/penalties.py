"""Notes about penalties that differ between columns, bounds, and orthogonal factors."""

import math

from shrinkstats.notes.phrases import Wording, counted


def _bounds(count: int, limits: tuple[float, ...]) -> str:
    if not limits:
        return f"Bounds were set on {counted(count, 'coefficient')}."
    sides = zip(("at least", "at most"), limits, strict=True)
    held = " and ".join(f"{side} {limit:g}" for side, limit in sides if math.isfinite(limit))
    return f"Each penalized coefficient was bounded to be {held}."


def _orthogonal_factors(single: bool) -> str:
    first = "Factor 1 is predictive" if single else "The first factors are predictive"
    return (
        f"{first}; the others are uncorrelated with the response{'s' * (not single)}. "
        "Each row's cross-validated figures are those of a model with that many factors."
    )


WORDING: Wording = {
    "orthogonal_factors": _orthogonal_factors,
    "penalty_factors": lambda count: (
        f"The penalty was multiplied by given factors for {counted(count, 'column')}."
    ),
    "bounds": _bounds,
    "no_errors_with_bounds": "Ridge's credible intervals assume an even penalty and no bounds, so "
    "none are given. With block(), terms get penalties of their own and keep their intervals.",
    "adaptive": "The lasso penalty was adaptive (Zou 2006): weighted by the inverse size of ridge "
    "coefficients, which were found again in each fold.",
}

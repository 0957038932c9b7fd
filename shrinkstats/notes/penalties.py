"""Notes about penalties that differ between columns, and about bounds."""

import math

from shrinkstats.notes.phrases import Wording, counted


def _bounds(count: int, limits: tuple[float, ...]) -> str:
    if not limits:
        return f"Bounds were set on {counted(count, 'coefficient')}."
    sides = zip(("at least", "at most"), limits, strict=True)
    held = " and ".join(f"{side} {limit:g}" for side, limit in sides if math.isfinite(limit))
    return f"Each penalized coefficient was bounded to be {held}."


WORDING: Wording = {
    "penalty_factors": lambda count: (
        f"The penalty was multiplied by given factors for {counted(count, 'column')}."
    ),
    "bounds": _bounds,
    "adaptive": "The lasso penalty was adaptive (Zou 2006): weighted by the inverse size of ridge "
    "coefficients, which were found again in each fold.",
}

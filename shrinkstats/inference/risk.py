"""The bias and variance of ridge regression along its path (Hoerl and Kennard 1970).

With α the true coefficients along the principal directions, the variance is σ² Σ ℓ/(ℓ + δ)² and the
squared bias is Σ α² δ²/(ℓ + δ)². Least squares estimates of α² are far too large where ℓ is small,
so α² and σ² are replaced by their posterior means.
"""

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.inference.posterior import RidgePosterior


def bias_and_variance(law: RidgePosterior, deltas: Floats) -> tuple[Floats, Floats]:
    """Give the expected squared bias and variance, summed over the principal directions."""
    d, z = law.geometry.d[:, None], law.geometry.z
    noise, inverse = law.inflation * law.variances, 1 / (d**2 + law.deltas)
    squares = ((d * z * inverse) ** 2 + noise * inverse) @ law.weights
    bias = squares @ (deltas / (d**2 + deltas)) ** 2
    return bias, (noise @ law.weights) * np.sum((d / (d**2 + deltas)) ** 2, axis=0)

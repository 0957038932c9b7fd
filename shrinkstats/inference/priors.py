"""Several priors as plain ridge at δ = 1, on columns scaled by their prior deviations."""

from dataclasses import replace

import numpy as np
import scipy

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.methods.reml import Likelihood
from shrinkstats.problem import Geometry

# The logit of a block's share of signal, on which its posterior is summed.
_LOGITS = np.arange(-25.0, 20.0, 0.05)


def rescaled(geometry: Geometry, factors: Floats) -> Geometry:
    """Describe the same training set with each penalized column multiplied by a factor."""
    left, d, right = np.linalg.svd((geometry.directions * geometry.d).T * factors, False)
    kept = d > EPS * len(factors) * d[:1].sum()
    z = left.T @ geometry.z
    return replace(
        geometry,
        inverse_scale=geometry.inverse_scale * factors,
        d=d[kept],
        directions=np.ascontiguousarray(right[kept].T),
        z=z[kept],
        rss=geometry.rss + (z[~kept] ** 2).sum(axis=0),
    )


def typical_variances(geometry: Geometry, blocks: Ints, variances: Floats) -> Floats:
    """Give each block's posterior median variance, with the others held at ``variances``.

    Any share of signal is equally likely beforehand, as for plain ridge. Unlike an estimate, the
    median is never zero, so no block's coefficients are taken to be known.
    """
    rows = (geometry.directions * geometry.d).T
    likelihood = Likelihood.of(rows, blocks, geometry.z[:, 0], geometry.rss[0], geometry.dof)
    typical = variances.copy()
    for block in np.flatnonzero(likelihood.traces > 0):
        without = likelihood.at(np.where(np.arange(len(variances)) == block, 0.0, variances))
        left, d, _ = np.linalg.svd(likelihood.whitened(without, likelihood.roots[block]), False)
        z = likelihood.whitened(without, likelihood.z)
        along, rest = left.T @ z, likelihood.rss + np.sum((z - left @ (left.T @ z)) ** 2)
        tried = np.exp(_LOGITS) * likelihood.dof / likelihood.traces[block]
        gains = 1 + tried[:, None] * d**2
        deviance = np.log(gains).sum(axis=1) + likelihood.dof * np.log(
            rest + (1 / gains) @ along**2
        )
        weights = scipy.special.softmax(-deviance / 2 - 2 * np.logaddexp(_LOGITS / 2, -_LOGITS / 2))
        typical[block] = np.exp(np.interp(0.5, np.cumsum(weights) - weights / 2, np.log(tried)))
    return typical

"""How much of least squares' slope a fit keeps along each principal direction."""

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry, residual_products
from shrinkstats.arrays import Floats, ratio


@part("shrinkage")
def shrinkage(analysis: Analysis) -> tuple[Floats, Floats]:
    """Give the eigenvalues and their factors, (directions, q).

    A saved model keeps these in place of the directions, which say much more about the rows.
    """
    canonical, tuning = geometry(analysis), estimate(analysis).tuning
    known = analysis.method.shrinkage_factors(canonical.d**2, tuning)
    if known is not None:
        return canonical.d**2, np.tile(known[:, None], canonical.z.shape[1])
    along = canonical.directions.T @ residual_products(analysis).coefficients
    return canonical.d**2, ratio(along * canonical.d[:, None], canonical.z, otherwise=np.nan)

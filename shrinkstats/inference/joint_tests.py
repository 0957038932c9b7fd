"""Wald tests of several linear functions of least squares' coefficients at once."""

from typing import NamedTuple

import numpy as np
import scipy

from shrinkstats.arrays import Floats, ratio
from shrinkstats.inference.linear_spreads import LeastSquaresSpread
from shrinkstats.inference.targets import Targets, apply

_DEPENDENT = 1e-10


class FTest(NamedTuple):
    """An F statistic with its degrees of freedom; NaN if the data allow no test."""

    statistic: float
    df_num: float
    df_denom: float

    @property
    def pvalue(self) -> float:
        """The chance of a larger statistic."""
        return float(scipy.special.fdtrc(self.df_num, self.df_denom, self.statistic))


def wald_test(spread: LeastSquaresSpread, targets: Targets, values: Floats | float = 0.0) -> FTest:
    """Test that the targets have these values. Targets that repeat others count once.

    A covariance from few clusters is taken as Wishart on the harmonic mean of the targets' degrees
    of freedom, which makes the statistic Hotelling's T² (after Tipton and Pustejovsky 2015).
    """
    if not len(targets) or np.isnan(spread.sd(targets)).any():
        return FTest(np.nan, np.nan, np.nan)
    weights = spread.weights(targets, 0.0)
    lengths = np.linalg.norm(weights, axis=1)
    left, sizes, right = np.linalg.svd(weights / lengths[:, None], full_matrices=False)
    q = int(np.count_nonzero(sizes > _DEPENDENT * sizes[0]))
    gaps = ((apply(targets, spread.estimate) - values) / lengths) @ left[:, :q] / sizes[:q]
    if spread.sandwich is None:
        f = ratio(gaps @ gaps / q, spread.law.variances, np.inf)
        return FTest(float(f[0]), q, spread.law.dof)
    _, sds, axes = np.linalg.svd(spread.sandwich.root @ right[:q].T, full_matrices=False)
    dof, shrinkage = float(1 / np.mean(1 / spread.dof(targets))), 1.0
    if spread.sandwich.kind == "cluster":
        dof, shrinkage = dof - q + 1, (dof - q + 1) / dof
    if np.count_nonzero(sds > _DEPENDENT * sds[0]) < q or not dof > 0:
        return FTest(np.nan, q, np.nan)
    return FTest(float(shrinkage * np.sum((axes @ gaps / sds) ** 2) / q), q, dof)

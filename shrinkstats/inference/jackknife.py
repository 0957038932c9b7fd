"""How much the coefficients move when a unit is left out (Martens and Martens 2000).

Over K deletions, var b = (K - 1)/K Σ (b_k - mean)², with t on K - 1 degrees of freedom.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.spread import covariance_root


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The jackknife covariance of each response's coefficients.

    Attributes
    ----------
    root
        R, (q, any, coefficients), for the covariance R'R.
    deletions, unit
        K, and what each deletion leaves out: a ``"row"``, ``"group"``, ``"sample"`` with its
        replicates, ``"batch"`` of those, ``"stretch"`` of time, or ``"fold"``.
    has_covariance
        False if R is one row of standard errors, and says nothing of the correlations.
    """

    root: Floats
    deletions: int
    unit: str
    has_covariance: bool = True

    @classmethod
    def of(cls, refits: Floats, unit: str) -> Self:
        """Summarize the coefficients of each deletion, (K, coefficients, q)."""
        count = len(refits)
        deviations = (refits - refits.mean(axis=0)) * np.sqrt((count - 1) / count)
        return cls(deviations.transpose(2, 0, 1), count, unit)

    def anonymous(self) -> Self:
        """Give the same covariance from a root whose rows are not those of single deletions."""
        return replace(self, root=np.stack([covariance_root(root) for root in self.root]))

    def without_covariance(self) -> Self:
        """Keep only the standard errors.

        Wide rows are nearly orthogonal, so any root's leading rows resemble single deletions.
        """
        every = np.arange(self.root.shape[2])
        sd = np.array([np.linalg.norm(root[:, every], axis=0) for root in self.root])
        return replace(self, root=sd[:, None], has_covariance=False)


def batches_of(units: Ints, residuals: Floats, count: int) -> Ints:
    """Deal the units into equal batches, whatever their order or labels; give each row's batch.

    The residuals only put the units in an order of their own. A fixed shuffle then undoes it,
    because batches that were balanced in their residuals would hide the variance.
    """
    order = np.argsort(np.bincount(units, residuals))
    batches = np.empty(len(order), dtype=np.int16)
    batches[order] = np.random.default_rng(0).permutation(len(order)) % count
    return batches[units]

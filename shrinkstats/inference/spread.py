"""The t or normal law of an estimate whose covariance is known."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import UnavailableError


class Margins(NamedTuple):
    """What is known of some linear functions of the coefficients, one entry each.

    ``pvalue`` tests that the function is zero. It is NaN where no test is valid.
    """

    sd: Floats
    lower: Floats
    upper: Floats
    pvalue: Floats

    @classmethod
    def of_t(cls, estimate: Floats, sd: Floats, dof: Floats | float, alpha: float) -> Self:
        """Give t limits and tests; infinite degrees of freedom give the normal law's."""
        half = scipy.special.stdtrit(dof, 1 - alpha / 2) * sd
        pvalue = 2 * scipy.special.stdtr(dof, -np.abs(t_statistics(estimate, sd)))
        return cls(sd, estimate - half, estimate + half, pvalue)

    def shifted(self, offsets: Floats, alpha: float) -> Self:
        """Add constants to the functions. Limits that have a test are those of a t law."""
        moved = self._replace(lower=self.lower + offsets, upper=self.upper + offsets)
        dof = scipy.special.stdtridf(1 - alpha / 2, ratio(self.upper - self.lower, 2 * self.sd))
        again = self.of_t((moved.lower + moved.upper) / 2, self.sd, dof, alpha).pvalue
        is_new = (offsets != 0) & ~np.isnan(self.pvalue)
        return moved._replace(pvalue=np.where(is_new, again, self.pvalue))

    def untested(self) -> Self:
        """Blank the p-values."""
        return self._replace(pvalue=np.full(len(self.sd), np.nan))


def t_statistics(estimate: Floats, sd: Floats) -> Floats:
    """Divide estimates by their standard errors, which a perfect fit makes zero."""
    return np.where(sd == 0, np.copysign(np.inf, estimate), ratio(estimate, sd))


def covariance_root(deviations: Floats) -> Floats:
    """Give rows with the same cross-products as these, which tell nothing else about them."""
    lengths = np.linalg.norm(deviations, axis=0)
    _, values, directions = np.linalg.svd(ratio(deviations, lengths), full_matrices=False)
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    root: Floats = values[:, None] * np.sign(largest) * directions * lengths
    return root


@dataclass(frozen=True, eq=False)
class StudentSpread:
    """Coefficients with the covariance R'R, and t limits about the estimate.

    Attributes
    ----------
    estimate
        The intercept, zero if there is none, and the slopes.
    root
        R, (any, coefficients). A column of NaN marks a coefficient without an error.
    dof
        The degrees of freedom; infinite for the normal law.
    tests
        Whether the estimate is unbiased enough for p-values.
    """

    estimate: Floats
    root: Floats
    dof: float
    tests: bool = True

    def sd(self, which: Ints) -> Floats:
        """Give the standard errors."""
        sd: Floats = np.linalg.norm(self.root[:, which], axis=0)
        return sd

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give the lower and upper limits, as columns."""
        margins = Margins.of_t(self.estimate[which], self.sd(which), self.dof, alpha)
        return np.column_stack([margins.lower, margins.upper])

    def cov(self, which: Ints) -> Floats:
        """Give the covariance."""
        return self.root[:, which].T @ self.root[:, which]

    def margins(self, functions: Floats, alpha: float) -> Margins:
        """Describe linear functions, (k, coefficients)."""
        unknown = np.isnan(self.root).any(axis=0)
        sd = np.linalg.norm(functions[:, ~unknown] @ self.root[:, ~unknown].T, axis=1)
        sd[functions[:, unknown].any(axis=1)] = np.nan
        margins = Margins.of_t(functions @ self.estimate, sd, self.dof, alpha)
        return margins if self.tests else margins.untested()


class MarginalSpread(StudentSpread):
    """Coefficients whose ``root`` is only a row of their standard errors."""

    def cov(self, which: Ints) -> Floats:
        """Give one coefficient's variance."""
        _need_one(len(which))
        return super().cov(which)

    def margins(self, functions: Floats, alpha: float) -> Margins:
        """Describe multiples of single coefficients."""
        _need_one(np.count_nonzero(functions, axis=1).max(initial=0))
        return super().margins(functions, alpha)


def _need_one(count: int) -> None:
    if count > 1:
        raise UnavailableError(
            "With more predictors than rows, the coefficients' covariance would give rows away, so "
            "only their standard errors were saved. Save the model with data=True to keep it."
        )

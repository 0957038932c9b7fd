"""Fill in missing values by the regularised conditional mean.

With observed columns O and missing ones M, x_M = X_M'X_O (X_O'X_O + kI)⁻¹ x_O on centred, scaled
columns. Writing X'X (X'X + kI)⁻¹ = AA', that is (I - A_M A_M')⁻¹ A_M A_O' x_O, so one decomposition
serves every pattern of gaps.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio, slices

_WINDOW = 1_000_000
# Candidates for k, over the largest eigenvalue. Cross-products resolve nothing smaller.
_RIDGES = np.geomspace(1e-10, 10.0, 45)


@dataclass(frozen=True, eq=False)
class Covariance:
    """The means and cross-products of some complete rows.

    Attributes
    ----------
    scale
        The columns' divisors, zero if constant.
    eigenvalues, root
        Of the scaled cross-products, which are ``root @ root.T``.
    least
        The least value of each column that is never negative; NaN for the others.
    """

    center: Floats
    scale: Floats
    eigenvalues: Floats
    root: Floats
    least: Floats

    @classmethod
    def of(cls, rows: Floats, scale: Floats) -> Self:
        """Decompose the smaller of X'X and XX'."""
        center, least = rows.mean(axis=0), rows.min(axis=0)
        x = ratio(rows - center, scale)
        wide = x.shape[1] > len(x)
        eigenvalues, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
        eigenvalues = eigenvalues.clip(min=0)
        root = x.T @ vectors if wide else vectors * np.sqrt(eigenvalues)
        return cls(center, scale, eigenvalues, root, np.where(least >= 0, least, np.nan))

    def fill(self, rows: Floats, gaps: Bools, ridge: float) -> Floats:
        """Fill rows (patterns, k, p), or the same (k, p) for each, at their gaps (patterns, p)."""
        observed = ~gaps[:, None, :]
        x = np.where(observed, ratio(rows - self.center, self.scale), 0.0)
        shrink = 1 / np.sqrt(self.eigenvalues + ridge)
        scores = (x.reshape(-1, x.shape[2]) @ self.root * shrink).reshape(*x.shape[:2], -1)
        # Every pattern lists as many columns; those that are not gaps get zero rows of A.
        columns = np.argsort(~gaps, axis=1, kind="stable")[:, : gaps.sum(axis=1).max()]
        a = self.root[columns] * shrink * np.take_along_axis(gaps, columns, 1)[:, :, None]
        if a.shape[1] <= a.shape[2]:
            values = np.linalg.solve(np.eye(a.shape[1]) - a @ a.mT, a @ scores.mT)
        else:
            values = a @ np.linalg.solve(np.eye(a.shape[2]) - a.mT @ a, scores.mT)
        np.put_along_axis(x, columns[:, None, :], values.mT, axis=2)
        filled = x * self.scale + self.center
        # A concentration must stay one that log() and sqrt() can take.
        filled = np.where((filled <= 0) & (self.least >= 0), self.least, filled)
        return np.where(observed, rows, filled)

    def complete(self, rows: Floats, ridge: float) -> Floats:
        """Fill the NaNs of rows that each have some."""
        out = np.empty_like(rows)
        patterns, members = patterns_of(np.isnan(rows))
        sizes = np.array([len(its_rows) for its_rows in members])
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            for batch in self.batches(patterns[alike], size):
                which = np.array([members[pattern] for pattern in alike[batch]])
                out[which] = self.fill(rows[which], patterns[alike[batch]], ridge)
        return out

    def batches(self, patterns: Bools, n_rows: int) -> Iterator[slice]:
        """Cut patterns of ``n_rows`` rows each into batches of bounded size."""
        p, m = self.root.shape
        yield from slices(len(patterns), _WINDOW // (n_rows * p + patterns.sum(axis=1).max() * m))


def patterns_of(gaps: Bools) -> tuple[Bools, list[Ints]]:
    """List the distinct rows of ``gaps``, and the rows that have each."""
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(np.dtype((np.void, packed.shape[1])))[:, 0]
    _, first, inverse, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return gaps[first], np.split(np.argsort(inverse, kind="stable"), np.cumsum(counts)[:-1])


def likeliest_ridge(whole: Covariance, folds: Iterable[tuple[Covariance, Floats]]) -> float:
    """Choose k so that a multiple of X'X + kI is the likeliest covariance of held-out rows."""
    p, largest = np.count_nonzero(whole.scale), whole.eigenvalues.max(initial=0)
    if largest == 0:
        return 1.0
    ridges, log_volume, distance = largest * _RIDGES, 0.0, 0.0
    n_rows = 0
    for fold, rows in folds:
        x, eigenvalues = ratio(rows - fold.center, fold.scale), fold.eigenvalues[:, None]
        explained = ((x @ fold.root) ** 2).sum(axis=0) @ (1 / (eigenvalues + ridges))
        distance += (np.sum(x**2) - explained) / ridges
        log_volume += len(x) * (np.log1p(eigenvalues / ridges).sum(axis=0) + p * np.log(ridges))
        n_rows += len(x)
    deviance = log_volume + n_rows * p * np.log(np.maximum(distance, np.finfo(float).tiny))
    return float(ridges[np.argmin(deviance)])

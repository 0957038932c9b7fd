"""Marginality among numbered terms: a subset that holds a term must hold its margins."""

from collections.abc import Sequence

import numpy as np

from shrinkstats.arrays import Bools, Ints


class Hierarchy:
    """Built from pairs of a term and an earlier one that it needs, directly or not.

    Attributes
    ----------
    needs
        A row of margins for each term, padded with the number of terms.
    """

    def __init__(self, count: int, pairs: Ints | None = None) -> None:
        listed = np.array([] if pairs is None else pairs, dtype=np.int64).reshape(-1, 2)
        self._terms, self._margins = listed[np.argsort(listed[:, 0], kind="stable")].T
        slots = np.arange(len(listed)) - np.searchsorted(self._terms, self._terms)
        self.needs: Ints = np.full((count, slots.max(initial=-1) + 1), count, dtype=np.int64)
        self.needs[self._terms, slots] = self._margins

    def lacking_margins(self, subset: Sequence[int] | Ints) -> Ints:
        """List the terms that need one from outside the subset, with repeats."""
        lacking: Ints = self._terms[~self._members(subset)[self._margins]]
        return lacking

    def needed_within(self, subset: Ints) -> Bools:
        """Tell which of a subset's terms cannot leave it."""
        return self._members(self._margins[self._members(subset)[self._terms]])[subset]

    def allows(self, subset: Ints) -> bool:
        """Tell whether a subset holds all its terms' margins."""
        return not self._members(subset)[self.lacking_margins(subset)].any()

    def _members(self, subset: Sequence[int] | Ints) -> Bools:
        members = np.zeros(len(self.needs), dtype=bool)
        members[np.asarray(subset, dtype=np.intp)] = True
        return members

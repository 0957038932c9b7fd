"""Forward, backward and exhaustive search for the best subset of terms of each size.

The exhaustive search is branch and bound (Furnival and Wilson 1974) on a tree of dropped terms,
reordered at each node (Hofmann, Gatu and Kontoghiorghes 2007).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.hierarchy import Hierarchy

# A column depends on others if what they leave of it is under 1e-9 of its length.
_TINY = 1e-18
# Residuals whose lengths differ by under this share of the response's length are tied.
_TIE = 1e-13
_MOST_ORDERED = 60  # terms that a forward search orders before an exhaustive one
_SLICE = 5_000_000  # operations between returns to Python, where Ctrl-C is noticed


@dataclass(frozen=True)
class SubsetFits:
    """Least squares fits of subsets of terms, with coefficients only for the columns in use."""

    subsets: list[Ints]
    columns: Ints
    coefs: Floats
    ranks: Ints


class SubsetSearch:
    """Searches one training set, given as a factor of its cross-products and a response.

    ``widths`` counts the columns of each term; a term's columns are adjacent. A subset is an
    array of term numbers, and every search keeps to those that the ``hierarchy`` allows.
    """

    def __init__(
        self, factor: Floats, response: Floats, widths: Ints, hierarchy: Hierarchy | None = None
    ) -> None:
        self._factor, self._response = factor, response
        self._hierarchy = hierarchy or Hierarchy(len(widths))
        self._widths = np.array(widths, dtype=np.int64)
        self._starts = np.concatenate([[0], np.cumsum(self._widths)])
        lengths = np.sqrt(np.einsum("ij,ij->j", factor, factor))
        self._scales = np.divide(1.0, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        self._tie = _TIE * float(np.linalg.norm(response))

    def forward(self, max_size: int) -> Ints:
        """Add the term that lowers RSS most, until none does. Returns the terms in order."""
        stepper = _Stepper(self._unit_columns(slice(None)), self._starts, _TINY)
        order: list[int] = []
        while len(order) < min(max_size, len(self._widths)):
            gains = stepper.gains_after(order[-1] if order else -1)
            gains[order] = 0.0
            if gains.max() <= self._tie**2:
                break
            best = int(np.argmax(gains))
            gains[self._hierarchy.lacking_margins(order)] = 0.0
            if gains.max() > self._tie**2:
                order.append(int(np.argmax(gains >= gains.max() * (1 - 1e-12))))
            else:  # a margin that explains nothing opens the way to a term that does
                order.append(int(np.setdiff1d(self._hierarchy.needs[best], order)[0]))
        return np.array(order, dtype=np.int64)

    def backward(self) -> Ints:
        """Drop the term that raises RSS least, until none is left. Returns the last one first."""
        kept, dropped = np.arange(len(self._widths)), []
        while True:
            reduced, ranks, _ = self._reduce(kept)
            if ranks[-1] == len(ranks) - 1:
                break
            place = self._cheapest_among_dependent(kept, ranks)
            dropped.append(kept[place])
            kept = np.delete(kept, place)
        # Dropping a term removes the response's share in that term's rows of the inverse
        # triangle, so this is forward search on those rows, taking the least gain.
        rank = ranks[-1]
        duals = reduced[:, :rank].copy()
        if rank:
            duals[:-1] = scipy.linalg.lapack.dtrtri(duals[:-1].T)[0]
        stepper = _Stepper(duals, np.concatenate([[0], np.cumsum(self._widths[kept])]), 0.0)
        places: list[int] = []
        while len(places) < len(kept):
            costs = stepper.gains_after(places[-1] if places else -1)
            costs[places] = np.inf
            left = np.delete(np.arange(len(kept)), places)
            costs[left[self._hierarchy.needed_within(kept[left])]] = np.inf
            places.append(self._last_of_least(costs))
        return np.array([*dropped, *kept[places]], dtype=np.int64)[::-1]

    def exhaustive(self, sizes: Ints, found: list[Ints]) -> Iterator[float]:
        """Put the best subset of each size in ``found``, yielding the share done."""
        from shrinkstats.methods.sparse.subset_kernel import branch

        count, width = len(self._widths), len(self._scales)
        max_size = int(sizes.max())
        order = self.forward(max(max_size, _MOST_ORDERED))
        # Forward search supplies the first candidates, so its tie-break by column order stands.
        order = np.concatenate([order, np.setdiff1d(np.arange(count), order)])
        reduced, ranks, rss = self._reduce(order)
        rank = int(ranks[-1])
        beyond = np.append(np.cumsum(reduced[-1, :rank][::-1] ** 2)[::-1], 0.0) + rss
        ends = np.cumsum(self._widths[order[:max_size]])
        lengths = np.sqrt(beyond[np.append(0, ranks[ends - 1])])
        bars = np.zeros(max_size + 1)  # a size that is not wanted cannot be improved on
        bars[sizes] = np.maximum(lengths[sizes] - self._tie, 0.0) ** 2
        best = np.tile(order[:max_size], (max_size + 1, 1))

        depth = max_size + 2
        blocks = np.empty((depth, width + 1, rank))
        heights = np.empty((depth, width + 1), dtype=np.int64)
        terms = np.zeros((depth, count + 1), dtype=np.int64)
        nodes = np.empty((depth, 4), dtype=np.int64)
        blocks[0], heights[0], terms[0, :-1] = reduced[:, :rank], ranks, order
        nodes[0] = 0, count, width, -1
        stack = (blocks, heights, terms, np.empty((depth, count)), nodes, np.full(depth, rss))
        chosen, needs = np.empty(count, dtype=np.int64), self._hierarchy.needs
        shared = (self._widths, needs, chosen, bars, best)
        scratch = (np.empty((rank, rank)), np.empty((self._widths.max(), rank)))
        level = 0
        search: Callable[..., int] = branch
        while (level := search(*stack, level, *shared, _TINY, self._tie, *scratch, _SLICE)) >= 0:
            yield 1 - _subsets_left(nodes[: level + 1], max_size) / count_subsets(count, max_size)
        found[:] = [best[size, :size] for size in sizes]
        if rank < width:
            found[:] = [self._earliest_equivalent(subset) for subset in found]

    def nested_fits(self, order: Ints, sizes: Ints) -> SubsetFits:
        """Fit the start of ``order``, at each size."""
        columns = self._columns_of(order)
        reduced, ranks, _ = self._reduce(order)
        pivots = np.flatnonzero(np.diff(ranks[:-1], prepend=0))
        prefix_ranks = np.append(0, ranks[np.cumsum(self._widths[order]) - 1])[sizes]
        rank = len(pivots)
        right = reduced[-1, :rank, None] * (np.arange(rank)[:, None] < prefix_ranks)
        coefs = scipy.linalg.solve_triangular(reduced[pivots, :rank].T, right).T
        subsets = [order[:size] for size in sizes]
        used = columns[pivots]
        return SubsetFits(subsets, used, coefs * self._scales[used], prefix_ranks)

    def fits(self, subsets: list[Ints]) -> SubsetFits:
        """Fit each subset. A column that depends on earlier ones gets no coefficient."""
        from shrinkstats.methods.sparse.subset_kernel import echelon

        members = np.zeros((len(subsets), len(self._widths)), dtype=bool)
        for row, subset in zip(members, subsets, strict=True):
            row[subset] = True
        members = np.repeat(members, self._widths, axis=1)
        used = np.flatnonzero(members.any(axis=0))
        # One reduction of every column in use leaves each subset a short, nearly triangular one.
        shared = self._unit_columns(used)
        tops = np.full(len(shared), shared.shape[1])
        echelon(shared, tops, len(used), _TINY)
        coefs = np.zeros((len(subsets), len(used)))
        ranks = np.zeros(len(subsets), dtype=np.int64)
        for index, row in enumerate(members[:, used]):
            places = np.append(np.flatnonzero(row), len(used))
            reduced, heights = shared[places], tops[places]
            echelon(reduced, heights, len(places) - 1, _TINY)
            if rank := heights[-1]:
                pivots = np.searchsorted(heights, np.arange(1, rank + 1))
                solved = scipy.linalg.lapack.dtrtrs(reduced[pivots, :rank].T, reduced[-1, :rank])
                coefs[index, places[pivots]], ranks[index] = solved[0], rank
        return SubsetFits(subsets, used, coefs * self._scales[used], ranks)

    def _columns_of(self, terms: Ints) -> Ints:
        widths = self._widths[terms]
        offsets = self._starts[terms] - (np.cumsum(widths) - widths)
        columns: Ints = np.repeat(offsets, widths) + np.arange(widths.sum())
        return columns

    def _unit_columns(self, columns: Ints | slice) -> Floats:
        """Return the columns at unit length, one in each row, with the response in a last row."""
        scales = self._scales[columns]
        stacked = np.empty((len(scales) + 1, len(self._response)))
        np.multiply(self._factor[:, columns].T, scales[:, None], out=stacked[:-1])
        stacked[-1] = self._response
        return stacked

    def _reduce(self, terms: Ints) -> tuple[Floats, Ints, float]:
        """Return the terms' echelon form, the rank up to each column, and the RSS."""
        from shrinkstats.methods.sparse.subset_kernel import echelon

        reduced = self._unit_columns(self._columns_of(terms))
        ranks = np.full(len(reduced), reduced.shape[1], dtype=np.int64)
        return reduced, ranks, echelon(reduced, ranks, len(reduced) - 1, _TINY)

    def _cheapest_among_dependent(self, kept: Ints, ranks: Ints) -> int:
        """Find the place of the term to drop while some columns depend on others."""
        added = np.diff(ranks[np.cumsum(self._widths[kept]) - 1], prepend=0)
        loose = np.flatnonzero(~self._hierarchy.needed_within(kept))
        if not added[loose].all():
            return int(loose[added[loose] == 0][-1])
        refits = [self._reduce(np.delete(kept, place))[2] for place in loose]
        return int(loose[self._last_of_least(np.array(refits))])

    def _last_of_least(self, costs: Floats) -> int:
        return int(np.flatnonzero(np.sqrt(costs) <= math.sqrt(costs.min()) + self._tie)[-1])

    def _earliest_equivalent(self, subset: Ints) -> Ints:
        """Swap terms for earlier ones that span the same space, such as the first of two copies."""
        stepper = _Stepper(self._unit_columns(slice(None)), self._starts, _TINY)
        for term in subset:
            stepper.gains_after(term)
        left = np.add.reduceat(np.square(stepper.columns[:-1]).sum(axis=1), self._starts[:-1])
        spanned = np.flatnonzero(left <= _TINY)
        ranks = self._reduce(spanned)[1][np.cumsum(self._widths[spanned]) - 1]
        earliest = spanned[np.diff(ranks, prepend=0) > 0]
        serves = len(earliest) == len(subset) and self._hierarchy.allows(earliest)
        return earliest if serves else subset


class _Stepper:
    """Projects terms out of some columns and their response, one term at a time."""

    def __init__(self, columns: Floats, starts: Ints, tiny: float) -> None:
        self.columns, self._starts, self._tiny = columns, starts, tiny
        self._basis = np.empty((2 * np.diff(starts).max(initial=0), columns.shape[1]))

    def gains_after(self, term: int) -> Floats:
        """Project a term out (none if negative), and return what each term would now explain."""
        from shrinkstats.methods.sparse.subset_kernel import sweep

        gains = np.empty(len(self._starts) - 1)
        sweep(self.columns, self._starts, term, self._tiny, self._basis, gains)
        return gains


def count_subsets(terms: int, max_size: int) -> int:
    """Count the subsets of up to ``max_size`` terms."""
    return sum(math.comb(terms, size) for size in range(min(terms, max_size) + 1))


def _subsets_left(nodes: Ints, max_size: int) -> int:
    """Count the subsets on the stack that have been neither tried nor ruled out."""
    left = 0
    for fixed, free, _, child in nodes.tolist():
        left += count_subsets(free, max_size - fixed)
        if child >= 0:
            left -= count_subsets(free - child, max_size - fixed - child)
    return left

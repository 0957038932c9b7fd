"""Subset selection (Miller 2002): least squares on the best ``size`` terms that a search finds."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args
from weakref import WeakKeyDictionary

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import DataError, LimitError, OptionError
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.sparse.base import Piece, SparseMethod, compact_path
from shrinkstats.methods.sparse.hierarchy import Hierarchy
from shrinkstats.methods.sparse.subset_search import SubsetFits, SubsetSearch, count_subsets
from shrinkstats.methods.terms import Terms
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem
from shrinkstats.progress import progress_bar

Search = Literal["exhaustive", "forward", "backward"]
SEARCHES: tuple[Search, ...] = get_args(Search)

# An exhaustive search may have this many terms if there are more rows than columns, which gives
# it bounds to prune by. Otherwise its subsets times its rows may not exceed the second limit.
MOST_TERMS, MOST_ENUMERATED = 60, 3e10
# The default search is exhaustive if all the folds should fit into this many slices of work, each
# of a few hundredths of a second. The second figure is the subsets times rows in a slice.
_QUICK_SLICES, _ENUMERATED_PER_SLICE = 120, 5e6
# A forward search starts with as many sizes as this work allows, and no fewer than the second.
_FORWARD_WORK, _FIRST_SIZES = 2e8, 20

# Tuning, fitting and tabulating all need the same search, which can take minutes. Its result is
# kept, by set and response, for as long as the batch of sets exists.
_FOUND: WeakKeyDictionary[object, dict[tuple[int, int], dict[int, Ints]]] = WeakKeyDictionary()

# In the multiplications that `Method.cost` counts.
_PER_SEARCH, _PER_STEP_CELL, _PER_CELL, _PER_SLICE = 2e7, 40, 100, 5e8
# On hard data, pruning leaves this many slices of 30 columns, and more with each further column.
_HARD_COLUMNS, _HARD_SLICES, _HARD_GROWTH = 30, 60, 1.5


@dataclass(frozen=True, eq=False)
class BestSubset(SparseMethod):
    """Subset selection.

    ``_widths`` counts the columns of each term, and ``_order`` brings them together if they are
    not adjacent. ``_margins`` pairs terms with those that they need.

    The grid's hidden columns carry to the folds what was settled on all the rows: the search, and
    for an exhaustive one the slices of work that it should take.
    """

    size: Tunable = None
    max_size: int | None = None
    search: Search | None = None
    marginality: bool = True
    _widths: tuple[int, ...] = ()
    _order: Ints | None = None
    _margins: Ints | None = None

    name = "best_subset"
    title = "Subset selection"
    phrase = "subset selection"
    does = "fits least squares to some of the terms"
    one_hot = False
    shrinks = False
    selects = "terms"
    projects = True

    def __post_init__(self) -> None:
        if self.search is not None and self.search not in SEARCHES:
            listed = ", ".join(map(repr, SEARCHES))
            raise OptionError(f"search must be one of {listed}, not {self.search!r}.")
        if not isinstance(self.marginality, bool | np.bool_):
            raise OptionError(f"marginality must be True or False, not {self.marginality!r}.")
        if self.max_size is not None:
            if np.ndim(self.max_size):
                raise OptionError("max_size must be one whole number; list candidates in size.")
            candidates("max_size", self.max_size, whole=True)
        if self.size is not None:
            candidates(
                "size",
                self.size,
                high=np.inf if self.max_size is None else self.max_size,
                whole=True,
            )

    @property
    def threaded(self) -> bool:  # type: ignore[override]
        """Whether the search is sure to be short: Ctrl-C cannot stop one on another thread."""
        return len(self._widths) > MOST_TERMS and self.search != "exhaustive"

    def is_fixed(self) -> bool:
        """Tell whether one size was given."""
        return self.size is not None and len(candidates("size", self.size, whole=True)) == 1

    def with_terms(self, terms: Terms) -> Self:
        """Learn each term's columns and margins."""
        of_column = terms.of_column
        if len(of_column) == 0:
            raise DataError("The formula leaves no terms for best_subset to choose among.")
        margins = terms.margins() if self.marginality else []
        return replace(
            self,
            _widths=tuple(np.bincount(of_column).tolist()),
            _order=np.argsort(of_column, kind="stable") if (np.diff(of_column) < 0).any() else None,
            _margins=np.array(margins) if margins else None,
        )

    def grid(self, problem: Problem) -> Grid:
        """List the sizes, and settle the search."""
        sizes = self._sizes(problem)
        search, slices = self.search, np.inf
        if search is None:
            slices = self._slices_if_quick(problem, sizes)
            search = "exhaustive" if slices < np.inf else "forward"
        elif search == "exhaustive":
            self._check_exhaustive(problem, int(sizes[-1]))
        elif search == "backward" and _is_saturated(problem):
            raise OptionError(
                f"search='backward' starts from all {problem.live.sum()} columns, which "
                f"{problem.n[0]:g} rows cannot support. Use search='forward'."
            )
        if search == "forward" and self.size is None and self.max_size is None:
            sizes = sizes[
                : max(int(_FORWARD_WORK / (problem.max_rank[0] * problem.p + 1)), _FIRST_SIZES) + 1
            ]
        return _grid(sizes, SEARCHES.index(search), slices)

    def _sizes(self, problem: Problem) -> Ints:
        n_terms = len(self._widths)
        if self.size is None:
            most = min(n_terms, max(problem.dof[0] - 1, 0), problem.max_rank[0])
            return np.arange(int(most if self.max_size is None else min(most, self.max_size)) + 1)
        sizes = candidates("size", self.size, whole=True).astype(int)
        if sizes[-1] > n_terms:
            raise OptionError(f"size={sizes[-1]} exceeds the {n_terms} terms to choose among.")
        return sizes

    def _enumerated(self, problem: Problem, max_size: int) -> float:
        """Multiply the subsets by the rows that each one takes work on."""
        # Either factor of this size is already far past every limit.
        subsets = count_subsets(len(self._widths), min(max_size, MOST_TERMS))
        return float(min(subsets, 10**30) * problem.max_rank[0])

    def _can_prune(self, problem: Problem) -> bool:
        return len(self._widths) <= MOST_TERMS and not _is_saturated(problem)

    def _check_exhaustive(self, problem: Problem, max_size: int) -> None:
        if self._can_prune(problem) or self._enumerated(problem, max_size) <= MOST_ENUMERATED:
            return
        allowed = next(
            size
            for size in itertools.count()
            if self._enumerated(problem, size + 1) > MOST_ENUMERATED
        )
        raise LimitError(
            f"An exhaustive search of {len(self._widths)} terms on {problem.n[0]:g} rows, up to "
            f"size {max_size}, would not finish: the limit is {MOST_TERMS} terms, with more rows "
            f"than columns. Use search='forward', or a size or max_size of at most {allowed}."
        )

    def _slices_if_quick(self, problem: Problem, sizes: Ints) -> float:
        """Count the slices in an exhaustive search, or give infinity if the folds would take long.

        How well the bounds prune depends on the data, so where they can, the search is tried.
        """
        default_fits = 1 + (problem.n[0] if problem.n[0] <= 50 else 10)
        allowed = int(_QUICK_SLICES / default_fits)
        slices = self._enumerated(problem, int(sizes[-1])) / _ENUMERATED_PER_SLICE
        if slices > allowed and self._can_prune(problem):
            (search,) = self._searches(problem)
            steps = _exhaustive(search, sizes, _found(problem, 0))
            slices = 1 + len(list(itertools.islice(steps, allowed)))
        return slices if slices <= allowed else np.inf

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Double an automatic list of sizes whose best is one of its last two."""
        sizes = self._sizes(problem)[: 2 * len(grid) - 1]
        if best < len(grid) - 2 or len(sizes) <= len(grid):
            return None
        return _grid(sizes, grid["_search"][0], grid["_slices"][0])

    def including(self, grid: Grid, chosen: Grid) -> tuple[Grid, int]:
        """Lengthen the list if a criterion chose a size beyond it."""
        sizes = np.append(grid["size"], np.arange(grid["size"][-1], chosen["size"][0]) + 1)
        return SparseMethod.including(
            self, _grid(sizes, grid["_search"][0], grid["_slices"][0]), chosen
        )

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Search each set afresh, and fit its best subset of each size."""
        sizes, name = grid["size"].astype(int), search_of(grid)
        pieces: list[list[Piece]] = []
        ranks, reached = np.zeros((2, problem.n_sets, len(grid)))
        for index, search in enumerate(self._searches(problem)):
            fits = _run(search, name, sizes, _found(problem, index))
            columns = fits.columns if self._order is None else self._order[fits.columns]
            pieces.append([(np.arange(len(grid)), columns, fits.coefs)])
            ranks[index], reached[index] = fits.ranks, [len(subset) for subset in fits.subsets]
        return compact_path(problem, pieces, len(grid), {"df": ranks, "size": reached})

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix the size, or with a new ``max_size`` alone, tune it again."""
        if "size" in changes:
            setting = {"max_size": None}
        elif "max_size" in changes:
            setting = {"size": None}
        return replace(self, **(setting | changes))

    def _searches(self, problem: Problem) -> list[SubsetSearch]:
        widths, (xs, ys) = np.array(self._widths), _factor(problem)
        if self._order is not None:
            xs = xs[:, :, self._order]
        hierarchy = Hierarchy(len(widths), self._margins)
        return [SubsetSearch(x, y[:, 0], widths, hierarchy) for x, y in zip(xs, ys, strict=True)]

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Name the search."""
        return [note("search", search=search_of(chosen), forced=self.search is None)]

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the work in a search; for an exhaustive one not yet tried, on hard data."""
        rows, steps = min(n, p), grid["size"][-1] if search_of(grid) == "forward" else p
        stepwise = (
            _PER_SEARCH + (_PER_STEP_CELL * steps + _PER_CELL) * rows * p + (p**3 if n > p else 0)
        )
        if search_of(grid) != "exhaustive":
            return float(stepwise)
        enumerated = min(count_subsets(len(self._widths), int(grid["size"][-1])), 10**30) * rows
        growth = _HARD_GROWTH ** (min(p, 2 * MOST_TERMS) - _HARD_COLUMNS)
        pruned = _HARD_SLICES * growth if n > p else np.inf
        slices = min(grid["_slices"][0], enumerated / _ENUMERATED_PER_SLICE, pruned)
        return float(stepwise + _PER_SLICE * slices)


def search_of(grid: Grid) -> Search:
    """Name the search that a grid was made for."""
    return SEARCHES[int(grid["_search"][0])]


def _grid(sizes: Ints | Floats, search: float, slices: float) -> Grid:
    hidden = {"_search": np.full(len(sizes), search), "_slices": np.full(len(sizes), slices)}
    return Grid({"size": sizes} | hidden)


def _is_saturated(problem: Problem) -> bool:
    return bool(problem.live.sum() >= problem.dof[0])


def _found(problem: Problem, index: int) -> dict[int, Ints]:
    """Give the best subsets, by size, that exhaustive searches of this set have found so far."""
    return _FOUND.setdefault(problem.raw, {}).setdefault((index, problem.responses.start), {})


def _exhaustive(search: SubsetSearch, sizes: Ints, found: dict[int, Ints]) -> Iterator[float]:
    """Search for the sizes that ``found`` lacks, yielding the share done."""
    if missing := [size for size in sizes.tolist() if size not in found]:
        subsets: list[Ints] = []
        yield from search.exhaustive(np.array(missing), subsets)
        found.update(zip(missing, subsets, strict=True))


def _run(search: SubsetSearch, name: Search, sizes: Ints, found: dict[int, Ints]) -> SubsetFits:
    if name == "exhaustive":
        with progress_bar(100, "Searching subsets") as advance:
            shown = 0
            for share in _exhaustive(search, sizes, found):
                advance(int(100 * share) - shown)
                shown = int(100 * share)
        return search.fits([found[size] for size in sizes.tolist()])
    largest = int(sizes.max())
    order = search.forward(largest) if name == "forward" else search.backward()[:largest]
    return search.nested_fits(order, np.minimum(sizes, len(order)))


def _factor(problem: Problem) -> tuple[Floats, Floats]:
    """Give rows with the sets' cross-products, by Cholesky's method if that keeps the digits."""
    if problem.has_factor:
        return problem.factor()
    grams, diagonal = problem.gram(), np.arange(problem.p)
    stand_in = problem.column_squares.max(axis=1, keepdims=True)
    grams[:, diagonal, diagonal] += ~problem.live * np.where(stand_in > 0, stand_in, 1.0)
    try:
        upper = np.linalg.cholesky(grams).mT
    except np.linalg.LinAlgError:
        problem.require(-np.inf)
        raise
    # Told that the matrix has norm 1, dpocon estimates its smallest eigenvalue.
    problem.require(np.array([scipy.linalg.lapack.dpocon(each, 1.0)[0] for each in upper]))
    pairs = zip(upper, problem.sxy, strict=True)
    rotated = np.stack([scipy.linalg.solve_triangular(a, b, trans="T") for a, b in pairs])
    return upper * problem.live[:, None, :], rotated

"""Assign rows to folds: by our own seeded rules, by the user's labels, or by a splitter."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from shrinkstats.arrays import Ints
from shrinkstats.errors import DataError, OptionError
from shrinkstats.notes import Note
from shrinkstats.validation.splits import Splits

Split: TypeAlias = Literal["random", "contiguous", "interleaved", "forward"]

# The splits whose folds are blocks of neighbouring rows.
IN_BLOCKS = ("contiguous", "forward")
MOST_LEFT_OUT_SINGLY = 50
DEFAULT_FOLDS = 10


class Round(NamedTuple):
    """Each row's block, and the splits of those blocks."""

    labels: Ints
    splits: Splits


@dataclass(frozen=True, eq=False)
class Folds:
    """One or more rounds of cross-validation, with a phrase that describes them.

    Attributes
    ----------
    split
        How the rows were dealt; None if the user dealt them.
    notes
        Why they were dealt so, and what that leaves untested.
    """

    rounds: tuple[Round, ...]
    description: str
    split: Split | None = None
    notes: tuple[Note, ...] = ()

    def subset(self, rows: Ints) -> "Folds":
        """Give the same folds for some of the rows."""
        rounds = []
        for labels, splits in self.rounds:
            present, relabelled = np.unique(labels[rows], return_inverse=True)
            # The last entry maps the padding to itself.
            renumber = np.full(labels.max() + 2, -1)
            renumber[present] = np.arange(len(present))
            kept = Splits(renumber[splits.left_out], renumber[splits.tested])
            trains = (kept.left_out >= 0).sum(axis=1) < len(present)
            rounds.append(Round(relabelled, kept.take((kept.tested >= 0).any(axis=1) & trains)))
        if not all(len(splits) for _, splits in rounds):
            raise DataError("The remaining rows lie in a single fold. Give cv= again.")
        return replace(self, rounds=tuple(rounds))


def describe(n_folds: int, split: Split | None, repeats: int) -> str:
    """Name generated folds, as in ``3 × 10 folds``."""
    kind = "" if split in (None, "random") else f"{split} "
    return f"{f'{repeats} × ' if repeats > 1 else ''}{n_folds} {kind}folds"


def generate(
    units: Ints,
    cv: int | Literal["loo"] | None,
    *,
    split: Split,
    strata: Ints | None,
    repeats: int,
    seed: int,
) -> Folds:
    """Deal units (each row's group, numbered by first appearance) into folds."""
    n_units = int(units.max()) + 1
    unit = "rows" if n_units == len(units) else "groups"
    if n_units < 2:
        raise DataError(f"Cross-validation needs at least 2 {unit}; there is 1.")
    forward = split == "forward"
    n_folds = _count_folds(cv, n_units, split, repeats)
    if n_folds + forward > n_units:
        raise OptionError(f"cv={n_folds} needs {n_folds + forward} {unit}; there are {n_units}.")
    if n_folds == n_units:
        name = "leave-one-out" if unit == "rows" else "leave-group-out"
        return Folds((Round(units, Splits.each_block(n_units)),), name, split)

    unit_strata = np.zeros(n_units, dtype=int)
    if strata is not None:
        unit_strata[units] = strata
    random = np.random.default_rng(seed)
    splits = Splits.forward(n_folds + 1) if forward else Splits.each_block(n_folds)
    rounds = []
    for _ in range(repeats):
        order = random.permutation(n_units) if split == "random" else np.arange(n_units)
        if strata is not None:
            order = order[np.argsort(unit_strata[order], kind="stable")]
        # Small labels make the sorts by fold linear.
        fold = np.empty(n_units, dtype=np.int16 if n_folds < 2**15 - 2 else int)
        if split in IN_BLOCKS:
            fold[order] = block_of(np.arange(n_units), n_units, n_folds, split)
        else:
            fold[order] = np.arange(n_units) % n_folds
        rounds.append(Round(fold[units], splits))
    return Folds(tuple(rounds), describe(n_folds, split, repeats), split)


def block_of(rank: Ints, n_units: int, n_folds: int, split: Split | None) -> Ints:
    """Cut ranks into blocks. Contiguous ones are KFold's, with the longer blocks first."""
    if split == "forward":
        return rank * (n_folds + 1) // n_units
    size, n_longer = divmod(n_units, n_folds)
    return np.maximum(rank // (size + 1), (rank - n_longer) // max(size, 1))


def _count_folds(cv: int | Literal["loo"] | None, n_units: int, split: Split, repeats: int) -> int:
    forward = split == "forward"
    if cv is not None:
        return n_units - forward if cv == "loo" else cv
    if forward:
        return min(DEFAULT_FOLDS, max(n_units // 5, 2), n_units - 1)
    # Leave-one-out is the same every time, so asking for repeats asks for folds; and it would
    # leave in the neighbours that contiguous blocks are meant to hold out.
    singly = n_units <= MOST_LEFT_OUT_SINGLY and repeats == 1 and split != "contiguous"
    return n_units if singly else min(DEFAULT_FOLDS, n_units)


def from_labels(labels: Ints, split: Split | None) -> Folds:
    """Take the user's folds, numbered from 0 in sorted order."""
    n_blocks = int(labels.max()) + 1
    if n_blocks < 2:
        raise OptionError("The fold labels in cv are all the same; at least 2 folds are needed.")
    splits = Splits.forward(n_blocks) if split == "forward" else Splits.each_block(n_blocks)
    return Folds((Round(labels, splits),), f"{len(splits)} given folds", split)


def from_pairs(pairs: Iterable[tuple[Ints, Ints]], n_rows: int) -> Folds:
    """Take a splitter's (train, test) pairs. A round ends once every row has been tested."""
    rounds, roles, times_tested = [], [], np.zeros(n_rows, dtype=int)
    for train, test in pairs:
        role = np.zeros(n_rows, dtype=np.int8)
        role[train] = 1
        if not len(train) or not len(test) or role[test].any():
            raise OptionError("Each split in cv needs training rows and other rows to test on.")
        role[test] = 2
        roles.append(role)
        times_tested[test] += 1
        if (times_tested == 1).all():
            rounds.append(_round_of(np.array(roles)))
            roles, times_tested = [], np.zeros(n_rows, dtype=int)
    if roles:
        rounds.append(_round_of(np.array(roles)))
    if not rounds:
        raise OptionError("The splitter in cv made no splits.")
    return Folds(tuple(rounds), f"{sum(len(splits) for _, splits in rounds)} given splits")


def _round_of(roles: Ints) -> Round:
    """Make a block of the rows that play the same role in every split."""
    patterns, labels = np.unique(roles, axis=1, return_inverse=True)
    return Round(labels.ravel(), Splits.from_masks(patterns != 1, patterns == 2))

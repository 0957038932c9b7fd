"""Candidates for the tuning parameters, and checks on the values that users give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError

# A number fixes a parameter, a sequence lists its candidates, and None leaves it to be tuned.
Tunable: TypeAlias = float | Sequence[float] | Floats | Ints | None


@dataclass(frozen=True, eq=False)
class Grid:
    """A table of candidates, ordered from the simplest model to the most complex.

    Columns are named after the method's parameters. One whose name starts with an underscore is
    for the method's own use and is never shown.
    """

    columns: dict[str, Floats | Ints]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()))) if self.columns else 1

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self.columns[name])

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def shown(self) -> dict[str, Floats | Ints]:
        """The columns that users see."""
        return {name: values for name, values in self.columns.items() if not name.startswith("_")}

    def take(self, index: int | Ints) -> "Grid":
        """Keep one candidate, or several."""
        return Grid({name: values[np.atleast_1d(index)] for name, values in self.columns.items()})

    def find(self, wanted: "Grid") -> Ints:
        """Give the position here of each wanted candidate, or -1."""
        positions = {row: index for index, row in enumerate(self._rows(list(self.columns)))}
        rows = wanted._rows(list(self.columns))  # noqa: SLF001
        return np.array([positions.get(row, -1) for row in rows], dtype=np.intp)

    def _rows(self, names: list[str]) -> list[bytes]:
        table = np.array([self[name] for name in names], dtype=float)
        return [row.tobytes() for row in table.reshape(len(names), len(self)).T]

    def setting(self, index: int = 0) -> dict[str, float]:
        """Give one candidate's parameters as plain numbers."""
        return {name: values[index].item() for name, values in self.shown.items()}


def candidates(
    name: str, given: Tunable, *, low: float = 0.0, high: float = np.inf, whole: bool = False
) -> Floats:
    """Check a parameter's value or candidates, and return them sorted and distinct."""
    expected = "a whole number" if whole else "a number"
    values = np.atleast_1d(np.asarray(given))
    if values.dtype.kind not in "iuf" or values.ndim != 1 or len(values) == 0:
        raise OptionError(
            f"{name} must be {expected} or a sequence of them, not {given!r}. "
            f"Leave it out to have it tuned, and use select= to choose the rule."
        )
    invalid = ~((values >= low) & (values <= high))
    if whole:
        invalid |= ~np.isfinite(values) | (np.floor(values) != values)
    if invalid.any():
        limits = f"at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        raise OptionError(f"{name} must be {expected} {limits}, not {values[invalid][0]:g}.")
    return np.unique(values.astype(int if whole else float))

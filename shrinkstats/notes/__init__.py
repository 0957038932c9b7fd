"""What a reader should know about a fit, as records. This package alone puts them into words.

Code decides by a note's kind and values, never by its sentence. Saved models hold notes, so a kind
and the names of its values are part of the file format, while the wording is free to change.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from shrinkstats.notes import (
    classes,
    coefficients,
    data,
    families,
    fits,
    penalties,
    series,
    transfer,
    validation,
)

# For each kind, a template for `str.format` or a function of the values.
WORDING: dict[str, str | Callable[..., str]] = {
    **data.WORDING,
    **fits.WORDING,
    **penalties.WORDING,
    **validation.WORDING,
    **coefficients.WORDING,
    **classes.WORDING,
    **series.WORDING,
    **families.WORDING,
    **transfer.WORDING,
}


@dataclass(frozen=True)
class Note:
    """A fact about a fit. ``str`` gives its sentence, and indexing gives a value."""

    kind: str
    values: tuple[tuple[str, Any], ...] = ()

    def __getitem__(self, name: str) -> Any:
        return dict(self.values)[name]

    def __str__(self) -> str:
        wording = WORDING[self.kind]
        return (wording.format if isinstance(wording, str) else wording)(**dict(self.values))


def note(kind: str, /, **values: Any) -> Note:
    """Record a fact. The values are numbers, text, or tuples of those."""
    return Note(kind, tuple(values.items()))


def find(notes: Iterable[Note], kind: str) -> Note | None:
    """Give the first note of a kind, if there is one."""
    return next((each for each in notes if each.kind == kind), None)


def sentences(notes: Iterable[Note]) -> list[str]:
    """Put notes into words."""
    return [str(each) for each in notes]

"""Lists and counts within a sentence."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

Wording: TypeAlias = dict[str, str | Callable[..., str]]

MOST_LISTED = 6


def listed(items: Sequence[str], noun: str = "") -> str:
    """Join items with commas and "and", or count them if there are many and they have a noun."""
    if noun and len(items) > MOST_LISTED:
        return f"{len(items):,} {noun}"
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def some_of(names: Sequence[str], count: int) -> str:
    """List the first names of ``count``, and say how many more there are."""
    return ", ".join(names) + f" and {count - len(names)} more" * (count > len(names))


def counted(count: int, noun: str) -> str:
    """Give a count with its noun."""
    return f"{count:,} {noun}{'s' * (count != 1)}"

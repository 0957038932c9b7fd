"""What a method may ask about the formula."""

from collections.abc import Mapping
from typing import Protocol

from shrinkstats.arrays import Floats, Ints


class Terms(Protocol):
    """The penalized terms and their columns, each numbered from 0 in the formula's order."""

    @property
    def of_column(self) -> Ints:
        """The term of each column. A term's columns need not be adjacent."""

    def margins(self) -> list[tuple[int, int]]:
        """Pair each term with every earlier one that must be in any model that it is in."""

    def by_column(self, argument: str, given: Mapping[str, float], otherwise: float) -> Floats:
        """Give each column its value from an argument that names terms or columns."""

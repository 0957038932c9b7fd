"""The penalized terms of a formula, as plain numbers for the methods."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula.marginality import margins
from shrinkstats.formula.recipe import Recipe


@dataclass(frozen=True)
class PenalizedTerms:
    """Answers a method's questions about a recipe, computing nothing until it is asked."""

    recipe: Recipe

    @property
    def of_column(self) -> Ints:
        """The term of each penalized column, counting only penalized terms."""
        terms = self.recipe.term_of_column[~self.recipe.unpenalized]
        return np.unique(terms, return_inverse=True)[1]

    def margins(self) -> list[tuple[int, int]]:
        """Pair each term with every earlier one that must be in any model that it is in."""
        recipe = self.recipe
        penalized = np.unique(recipe.term_of_column[~recipe.unpenalized]).tolist()
        numbers = {term: number for number, term in enumerate(penalized)}
        pairs = []
        for term, needed in margins(recipe.layout, recipe.intercept).items():
            for margin in sorted(needed & numbers.keys()):
                if term not in numbers:
                    names = recipe.term_names
                    raise OptionError(
                        f"{names[term]} is unpenalized, and so in every model, but it needs "
                        f"{names[margin]}, which is not. Add {names[margin]} to unpenalized, or "
                        "pass marginality=False."
                    )
                pairs.append((numbers[term], numbers[margin]))
        return pairs

    def by_column(self, argument: str, given: Mapping[str, float], otherwise: float) -> Floats:
        """Give each penalized column the value under its own name, or else under its term's."""
        recipe = self.recipe
        names, terms = pd.Index(list(map(str, given))), pd.Index(recipe.term_names)
        if not names.is_unique:
            raise OptionError(f"{argument} names {names[names.duplicated()][0]!r} twice.")
        for name in names[~names.isin(recipe.names) & ~names.isin(terms)]:
            known = list(terms.union(recipe.names, sort=False))
            hint = suggestion(name, known) or f" The terms are {', '.join(terms[:8])}"
            raise OptionError(
                f"{argument} names {name!r}, which is not a term or a column of the design.{hint}"
                + ("" if hint.endswith("?") else ", ..." if len(terms) > 8 else ".")
            )
        own, inherited = names.get_indexer(recipe.names), names.get_indexer(terms)
        places = np.where(own >= 0, own, inherited[recipe.term_of_column])
        for place in places[recipe.unpenalized & (places >= 0)]:
            raise OptionError(
                f"{argument} names {names[place]!r}, which is unpenalized. Take it out of "
                f"unpenalized; penalty_factor={{{names[place]!r}: 0}} also leaves it unshrunk."
            )
        values: Floats = np.array([*given.values(), otherwise], dtype=float)[places]
        return values[~recipe.unpenalized]

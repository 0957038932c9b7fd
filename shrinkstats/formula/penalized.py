"""The penalized terms of a formula, as plain numbers for the methods."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula.marginality import margins
from shrinkstats.formula.recipe import Recipe


def whole_terms(recipe: Recipe) -> Ints:
    """Number each column's term, giving all of a block the number of its first."""
    terms = recipe.term_of_column.copy()
    for block in recipe.blocks:
        terms[block.columns] = terms[block.columns[0]]
    return terms


def whole_term_names(recipe: Recipe) -> list[str]:
    """Name the `whole_terms`."""
    names = list(recipe.term_names)
    for block in recipe.blocks:
        names[recipe.term_of_column[block.columns[0]]] = block.name
    return names


@dataclass(frozen=True)
class PenalizedTerms:
    """Answers a method's questions about a recipe, computing nothing until it is asked."""

    recipe: Recipe

    @property
    def of_column(self) -> Ints:
        """The term of each penalized column, counting only penalized terms. A block is one."""
        terms = whole_terms(self.recipe)[~self.recipe.unpenalized]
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
        """Give each penalized column the value under its name, or else its term's or block's."""
        recipe = self.recipe
        names, terms = pd.Index(list(map(str, given))), pd.Index(recipe.term_names)
        if not names.is_unique:
            raise OptionError(f"{argument} names {names[names.duplicated()][0]!r} twice.")
        wholes = pd.Index(whole_term_names(recipe))
        known = [*terms, *wholes, *recipe.names]
        for name in names[~names.isin(known)]:
            hint = suggestion(name, known) or f" The terms are {', '.join(terms[:8])}"
            raise OptionError(
                f"{argument} names {name!r}, which is not a term or a column of the design.{hint}"
                + ("" if hint.endswith("?") else ", ..." if len(terms) > 8 else ".")
            )
        places = names.get_indexer(recipe.names)
        for labels, numbers in ((terms, recipe.term_of_column), (wholes, whole_terms(recipe))):
            places = np.where(places >= 0, places, names.get_indexer(labels)[numbers])
        for place in places[recipe.unpenalized & (places >= 0)]:
            raise OptionError(
                f"{argument} names {names[place]!r}, which is unpenalized. Take it out of "
                f"unpenalized; penalty_factor={{{names[place]!r}: 0}} also leaves it unshrunk."
            )
        values: Floats = np.array([*given.values(), otherwise], dtype=float)[places]
        return values[~recipe.unpenalized]

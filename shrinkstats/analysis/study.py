"""A data set with its folds: all that an analysis needs apart from the method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula import Design, Recipe
from shrinkstats.notes import Note
from shrinkstats.problem import Layout, TrainingSets
from shrinkstats.validation.plan import Plan


@dataclass(frozen=True, eq=False)
class Calibration:
    """The rows on which intervals and outlier limits are calibrated: all, or a random sample.

    Attributes
    ----------
    tested
        For each round, positions in the design beside the split that tests each.
    """

    design: Design
    tested: list[tuple[Ints, Ints]]


class Study(ABC):
    """The data of a fit. Analyses that share a study share its passes and decompositions.

    Attributes
    ----------
    n, n_dropped
        The numbers of rows used, and left out for missing values.
    log_weight
        The sum of the logarithms of the rows' weights.
    """

    recipe: Recipe
    options: Options
    n: int
    n_dropped: int
    log_weight: float

    @property
    @abstractmethod
    def design(self) -> Design:
        """The rows. Raises `UnavailableError` if they are not in memory."""

    @property
    @abstractmethod
    def plans(self) -> list[Plan]:
        """The rounds of cross-validation. Not to be used when ``cv`` is False."""

    @property
    @abstractmethod
    def calibration(self) -> Calibration:
        """Rows with their folds."""

    @abstractmethod
    def whole(self, with_folds: bool = False) -> TrainingSets:
        """Give the one set of all rows; ``with_folds`` says that the folds will be needed too."""

    @abstractmethod
    def response_means(self) -> Floats:
        """Give the weighted mean of each response, less any offset."""

    @abstractmethod
    def describe_folds(self) -> tuple[str, list[Note]]:
        """Give a phrase that names the folds, and any notes about them."""

    @abstractmethod
    def order_notes(self) -> list[Note]:
        """Say if the folds ignore an order that the rows may have. This can take a fit."""

    @abstractmethod
    def notes(self) -> list[Note]:
        """Say what a reader of the summary should know about the data."""

    @abstractmethod
    def redo(self, drop: Any, options: Options, changed: Mapping[str, Any]) -> "Study":
        """Make the study again without the rows labelled ``drop``, with ``changed`` options."""


def blank_layout(recipe: Recipe, options: Options) -> Layout:
    """Lay out the design's columns as the options ask, with no shifts yet."""
    standardize = options.standardize
    divisors = _divisors(standardize, recipe) if isinstance(standardize, Mapping) else None
    return Layout(
        intercept=recipe.intercept,
        unpenalized=recipe.unpenalized,
        x_shift=np.zeros(recipe.n_columns),
        y_shift=np.zeros(len(recipe.response_names)),
        scale_power=1.0 if standardize is True else 0.5 if standardize == "pareto" else 0.0,
        divisors=divisors,
        source_magnitudes=recipe.layout.source_magnitudes,
    )


def _divisors(given: Mapping[str, float], recipe: Recipe) -> Floats:
    divisors = np.ones(recipe.n_columns)
    places = recipe.names.get_indexer(pd.Index(map(str, given)))
    for place, (name, divisor) in zip(places, given.items(), strict=True):
        if place < 0:
            raise OptionError(
                f"standardize names {name!r}, which is not a column of the design."
                + suggestion(str(name), recipe.names)
            )
        if not isinstance(divisor, int | float | np.number) or not 0 < divisor < np.inf:
            raise OptionError(
                f"standardize must give {name!r} a positive divisor, not {divisor!r}."
            )
        divisors[place] = divisor
    return divisors

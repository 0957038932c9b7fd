"""The labelled diagnosis of collinearity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.study import Study
from shrinkstats.display.numbers import format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.inference import collinearity
from shrinkstats.notes import note, sentences
from shrinkstats.problem import Batch, Geometry

_SERIOUS_INDEX = 30
_SERIOUS_PROPORTION = 0.5
_MOST_ROWS = 20
_MOST_NAMES = 8


@dataclass(frozen=True, repr=False)
class Collinearity:
    """The result of `collinearity`.

    Attributes
    ----------
    vif
        Each column's variance inflation factor; infinite if the others determine it.
    condition_indices
        The largest singular value over each one, for unit-length columns. Exact dependencies are
        left out.
    variance_proportions
        The share of each coefficient's variance that comes from each dimension.
    exact
        For each column that earlier ones determine, the multipliers of those columns and of the
        ``Intercept``.
    near
        For each dimension with an index above 30 that holds over half the variance of two or more
        coefficients, their names.
    """

    formula: str
    nobs: int
    rank: int
    centered: bool
    vif: pd.Series
    condition_indices: pd.Series
    variance_proportions: pd.DataFrame
    exact: dict[str, pd.Series]
    near: dict[int, list[str]]
    notes: tuple[str, ...]

    @property
    def condition_number(self) -> float:
        """The largest condition index; infinite under exact collinearity."""
        return float(self.condition_indices.max()) if self.rank == len(self.vif) else np.inf

    def summary(self) -> Summary:
        """Tabulate the largest inflation factors, and name the dependencies."""
        largest = self.vif.sort_values(ascending=False, kind="stable")[:_MOST_ROWS]
        title = f"The {_MOST_ROWS} largest of {len(self.vif)}" * (len(self.vif) > _MOST_ROWS)
        rows = [[str(name), format_number(value)] for name, value in largest.items()]
        exact = [f"Exact: {name} = {_sum(terms)}" for name, terms in self.exact.items()]
        near = [
            f"Near (condition index {self.condition_indices[k]:.0f}): {_listed(names)}"
            for k, names in reversed(self.near.items())
        ]
        findings = exact + near
        if len(findings) > _MOST_ROWS:
            findings[_MOST_ROWS:] = [f"{len(findings) - _MOST_ROWS} more are in .exact and .near."]
        kind = "centred" if self.centered else "uncentred"
        return Summary(
            f"Collinearity: {self.formula}",
            [
                ("Observations", str(self.nobs)),
                ("Columns / rank", f"{len(self.vif)} / {self.rank}"),
            ],
            [(f"Condition number ({kind})", format_number(self.condition_number))],
            [Table(["", "VIF"], rows, title)],
            [*(findings or ["No dependency stands out."]), *self.notes],
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def _listed(items: list[str], separator: str = ", ") -> str:
    more = [f"{len(items) - _MOST_NAMES} more"] * (len(items) > _MOST_NAMES)
    return separator.join(items[:_MOST_NAMES] + more)


def _sum(terms: pd.Series) -> str:
    parts = []
    for name, value in terms.items():
        number = format_number(value)
        parts.append(
            number if name == "Intercept" else str(name) if number == "1" else f"{number} {name}"
        )
    return _listed(parts, " + ").replace("+ -", "- ")


def diagnose(study: Study, center: bool) -> Collinearity:
    """Diagnose a study's standardized design."""

    def work(batch: Batch) -> tuple[Geometry, float]:
        batch.problem.require(batch.problem.spectrum().smallest)
        return Geometry.of(batch.problem), float(batch.problem.raw.weights[0])

    geometry, weight = study.whole().solve(work)
    names, rank = study.recipe.names, len(geometry.d)
    indices, proportions = collinearity.variance_decomposition(geometry, weight, center)
    labels = names if proportions.shape[1] == len(names) else names.insert(0, "Intercept")
    dimensions = pd.RangeIndex(1, len(indices) + 1, name="dimension")
    involved = (proportions > _SERIOUS_PROPORTION) & (indices > _SERIOUS_INDEX)[:, None]
    exact = {
        names[column]: pd.Series(
            [*multipliers, *[constant] * bool(constant or not len(on))],
            [*names[on], *["Intercept"] * bool(constant or not len(on))],
        )
        for column, on, multipliers, constant in collinearity.exact_dependencies(geometry)
    }
    notes = study.notes()
    if rank == geometry.dof < len(names):
        notes.append(note("more_columns_than_rows", n=study.n, rank=rank))
    return Collinearity(
        study.recipe.formula,
        study.n,
        rank,
        center and study.recipe.intercept,
        pd.Series(collinearity.variance_inflation(geometry, weight), names, name="vif"),
        pd.Series(indices, dimensions, name="condition_index"),
        pd.DataFrame(proportions, dimensions, labels),
        exact,
        {k + 1: list(labels[row]) for k, row in enumerate(involved) if row.sum() > 1},
        tuple(sentences(notes)),
    )

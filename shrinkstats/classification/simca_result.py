"""The result of SIMCA."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.arrays import Ints
from shrinkstats.classification import simca
from shrinkstats.classification.classes import Confusion, class_facts
from shrinkstats.classification.result import (
    Classifier,
    Kind,
    Missing,
    check_missing,
    counts_frame,
    counts_table,
)
from shrinkstats.classification.simca import class_limits, class_model
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.formula import NewRows
from shrinkstats.notes import Note, note
from shrinkstats.notes.rules import rule_name
from shrinkstats.results import prediction


class SIMCAResult(Classifier):
    """The result of `simca`: a model of each class, which accepts or rejects a row by itself."""

    _rejects = True

    @property
    def ncomp(self) -> pd.Series:
        """Each class's number of components."""
        counts = [class_model(analysis).components.ranks[0] for analysis in self._analyses]
        return pd.Series(counts, self.classes, name="ncomp")

    @property
    def tuning(self) -> dict[str, dict[Any, int]]:
        """The tuning parameters of this fit, as `simca` takes them."""
        return {"ncomp": self.ncomp.to_dict()}

    @property
    def alpha(self) -> float:
        """The share of its members that a class is meant to reject."""
        return 2 * simca.threshold(self._analysis)

    def predict(
        self, new: Any = None, *, missing: Missing = "nan", force: bool = False
    ) -> pd.Series:
        """Give the class with the largest of `pvalues`, or NaN if no class accepts the row.

        ``force`` gives every complete row a class, however unlike it they all are.
        """
        pvalues = self._smaller_pvalues(new, missing)
        values = pvalues.to_numpy()
        codes = values.argmax(axis=1) if force else simca.assign(self._analysis, values)
        return self._labelled(np.where(np.isnan(values).any(axis=1), -1, codes), pvalues.index)

    def membership(self, new: Any = None, *, missing: Missing = "nan") -> pd.DataFrame:
        """Tell which classes accept each row: one, several or none. An incomplete row gets NA.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> fit = ss.simca("fatty ~ cols(850, 1050)", meats, standardize=False)
        >>> fit.membership(meats.iloc[:1, 3:-1] ** 2).any(axis=None)
        np.False_
        """
        pvalues = self.pvalues(new, missing=missing)
        return (pvalues >= self.alpha).astype("boolean").mask(pvalues.isna())

    def pvalues(self, new: Any = None, *, missing: Missing = "nan") -> pd.DataFrame:
        """Test each row against each class: twice the smaller p-value of T² and Q, at most 1.

        A class accepts the rows whose p-value is at least `alpha`.
        """
        return (2 * self._smaller_pvalues(new, missing)).clip(upper=1.0)

    def distances(self, new: Any = None, *, missing: Missing = "nan") -> pd.DataFrame:
        """Give ``t2`` and ``q``, each with its ``_limit``, under each class's name."""
        frames, level = [], self.alpha / 2
        for analysis, rows in self._rows(new, missing):
            model, limits = class_model(analysis), class_limits(analysis)
            t2, q = model.distances(rows.x)
            t2_limit = model.components.law(0, limits.count).limit(level)
            columns = {"t2": t2, "t2_limit": t2_limit, "q": q, "q_limit": limits.q_law.limit(level)}
            frames.append(pd.DataFrame(columns, rows.index))
        return pd.concat(frames, axis=1, keys=self.classes)

    def acceptance(self) -> pd.DataFrame:
        """Count the held-out rows of each true class (rows) that each class accepts (columns)."""
        accepted = simca.assignments(self._analyses, "cv").accepted
        return counts_frame(accepted, self.classes, self.classes.rename("accepted by"))

    @property
    def cv_table(self) -> pd.DataFrame:
        """A row for each class and candidate, with the ``error`` that tuning minimises.

        ``sensitivity`` is the share of held-out members accepted, ``specificity`` the mean share
        of the other classes rejected, and ``error`` one less their mean.
        """
        frames = []
        for label, limits in zip(self.classes, map(class_limits, self._analyses), strict=True):
            rates = {"sensitivity": limits.sensitivity, "specificity": limits.specificity}
            error = {"error": 1 - (limits.sensitivity + limits.specificity) / 2, "se": limits.se}
            frames.append(pd.DataFrame({"class": label, "ncomp": limits.counts} | rates | error))
        return pd.concat(frames, ignore_index=True)

    def _smaller_pvalues(self, new: Any, missing: str) -> pd.DataFrame:
        each = self._rows(new, missing)
        values = [simca.pvalues_of(analysis, rows.x) for analysis, rows in each]
        return pd.DataFrame(np.column_stack(values), each[0][1].index, self.classes)

    def _rows(self, new: Any, missing: str) -> list[tuple[Analysis, NewRows]]:
        """Build the rows for each class, whose recipe may have learned from its own members."""
        check_missing(missing)
        shared, each = prediction.rows_of(self._analysis, new, missing), []
        for analysis in self._analyses:
            if (recipe := class_model(analysis).recipe) is None:
                each.append((analysis, shared))
            elif new is None:
                each.append((analysis, shared._replace(x=simca.training_x(analysis))))
            else:
                each.append((analysis, recipe.transform(new)))
        return each

    @property
    def _is_tuned(self) -> bool:
        # Even with the components fixed, the limits come from the held-out rows.
        return True

    def _confusion(self, kind: Kind) -> Confusion:
        return simca.assignments(self._analyses, kind).confusion

    def _held_out_classes(self) -> tuple[Ints, Ints, Ints]:
        tested = simca.held_out_pvalues(self._analyses, "cv")
        return tested.split, tested.row, simca.assign(self._analysis, tested.values)

    def _summary_facts(self) -> list[tuple[str, str]]:
        tuned = any(len(class_limits(analysis).counts) > 1 for analysis in self._analyses)
        how = f" ({rule_name(self._analysis.rule)})" if tuned else ""
        return [("ncomp", ", ".join(map(str, self.ncomp)) + how), ("alpha", f"{self.alpha:g}")]

    def _summary_extras(self) -> tuple[list[Table], list[Note]]:
        rows, sizes = [], class_facts(self._analysis).counts
        for (label, count), size, one in zip(
            self.ncomp.items(), sizes, self._analyses, strict=True
        ):
            limits = class_limits(one)
            rates = limits.sensitivity[limits.index], limits.specificity[limits.index]
            rows.append([str(label), str(size), str(count), *map(format_fixed, rates)])
        tables = [
            counts_table(self.acceptance(), "Cross-validated: true class by accepting class"),
            Table(["", "rows", "ncomp", "sensitivity", "specificity"], rows, "Class models"),
        ]
        several = round(simca.assignments(self._analyses, "cv").n_several, 1)
        return tables, [note("several_accept", count=several)]

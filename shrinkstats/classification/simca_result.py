"""The result of SIMCA."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.arrays import Ints, ratio
from shrinkstats.classification import simca
from shrinkstats.classification.class_folds import method_of
from shrinkstats.classification.classes import Confusion, class_facts
from shrinkstats.classification.result import (
    MOST_CLASSES_SHOWN,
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
from shrinkstats.results.view import Entries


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
        return method_of(self._analysis).alpha

    @property
    def rejection_rate(self) -> pd.Series:
        """The share of each class's held-out members that it rejects, to set beside `alpha`.

        Each fold is judged by a limit that the other folds set.
        """
        rates = [class_limits(analysis).rejected for analysis in self._analyses]
        return pd.Series(rates, self.classes, name="rejection_rate")

    def predict(
        self, new: Any = None, *, missing: Missing = "nan", force: bool = False
    ) -> pd.Series:
        """Give the class with the largest of `pvalues`, or NaN if no class accepts the row.

        ``force`` gives every complete row a class, however unlike it they all are.
        """
        pvalues = self._pvalues(new, missing)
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
        """Test each row against each class, giving the share of members that lie as far out.

        A class accepts the rows whose p-value is at least `alpha`.
        """
        return self._pvalues(new, missing).clip(upper=1.0)

    def distances(self, new: Any = None, *, missing: Missing = "nan") -> pd.DataFrame:
        """Give ``t2``, ``q`` and the ``distance`` that joins them, under each class's name.

        A class accepts a row whose ``distance`` is at most 1. That is T² over ``t2_limit`` plus Q
        over ``q_limit``; with ``distance="separate"``, it is the larger of the two.
        """
        frames = []
        for analysis, rows in self._rows(new, missing):
            model, law = class_model(analysis), class_limits(analysis).law
            pairs, limits = model.distances(rows.x), law.limits(model.components, self.alpha)
            relative = np.where(pairs > 0, ratio(pairs, limits, np.inf), pairs)
            columns = {"t2": pairs[:, 0], "t2_limit": limits[0], "q": pairs[:, 1]}
            columns |= {"q_limit": limits[1], "distance": law.distance(relative)}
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
        of the other classes rejected, and ``error`` one less their mean. For a class that is alone,
        ``error`` is the share of held-out variance that the components fail to reconstruct.
        """
        frames = []
        for label, limits in zip(self.classes, map(class_limits, self._analyses), strict=True):
            rates = {"sensitivity": limits.sensitivity, "specificity": limits.specificity}
            error = {"error": limits.error, "se": limits.se}
            frames.append(pd.DataFrame({"class": label, "ncomp": limits.counts} | rates | error))
        return pd.concat(frames, ignore_index=True)

    def _pvalues(self, new: Any, missing: str) -> pd.DataFrame:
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

    def _summary_facts(self) -> Entries:
        tuned = any(len(class_limits(analysis).counts) > 1 for analysis in self._analyses)
        rule = "reconstruction" if len(self.classes) == 1 else rule_name(self._analysis.rule)
        counts = self.ncomp
        shown = ", ".join(map(str, counts))
        if len(counts) > MOST_CLASSES_SHOWN:
            shown = f"{counts.min()} to {counts.max()}"
        return [("ncomp", shown + f" ({rule})" * tuned), ("alpha", f"{self.alpha:g}")]

    def _summary_errors(self, nested: bool | None) -> tuple[Entries, list[Table], list[Note]]:
        several = len(self.classes) > 1
        right, tables, notes = super()._summary_errors(nested) if several else ([], [], [])
        rates, sizes = self.rejection_rate.to_numpy(), class_facts(self._analysis).counts
        if (known := ~np.isnan(rates)).any():
            rate = format_fixed(float(np.average(rates[known], weights=sizes[known])))
            right = [*right, (f"Held-out members rejected at {self.alpha:g}", rate)]
        return right, tables, notes

    def _summary_extras(self) -> tuple[list[Table], list[Note]]:
        if len(self.classes) == 1:
            limits = class_limits(self._analysis)
            rows = [
                [f"{'* ' * (count == limits.count)}{count}", format_fixed(1 - error)]
                for count, error in zip(limits.counts.tolist(), limits.error, strict=True)
            ]
            title = "Share of variance reconstructed in held-out members (* used)"
            return [Table(["ncomp", "Q²"], rows, title)], [note("one_class")]
        rows, sizes = [], class_facts(self._analysis).counts
        for (label, count), size, one in zip(
            self.ncomp.items(), sizes, self._analyses, strict=True
        ):
            limits = class_limits(one)
            rates = limits.rejected, limits.specificity[limits.index]
            rows.append([str(label), str(size), str(count), *map(format_fixed, rates)])
        header = ["", "rows", "ncomp", "members rejected", "others rejected"]
        tables = [Table(header, rows, "Class models, on held-out rows")]
        if len(self.classes) <= MOST_CLASSES_SHOWN:
            title = "Cross-validated: true class by accepting class"
            tables.insert(0, counts_table(self.acceptance(), title))
        several = round(simca.assignments(self._analyses, "cv").n_several, 1)
        return tables, [note("several_accept", count=several)]

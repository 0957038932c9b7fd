"""The result of SIMCA."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.assessment import KINDS
from shrinkstats.analysis.options import check_alpha
from shrinkstats.arrays import Floats, ratio
from shrinkstats.classification import class_outliers, simca
from shrinkstats.classification.class_folds import method_of
from shrinkstats.classification.classes import Confusion, class_facts, observed
from shrinkstats.classification.outside import Verdicts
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
from shrinkstats.errors import OptionError
from shrinkstats.formula import NewRows
from shrinkstats.notes import Note, note
from shrinkstats.notes.rules import rule_name
from shrinkstats.results import outliers, prediction
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.view import Entries
from shrinkstats.validation.row_scores import Measured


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

    def outliers(
        self, new: Any = None, alpha: float | None = None, *, missing: Missing = "nan"
    ) -> pd.DataFrame:
        """Judge new rows by their nearest class, or each row used by its own as fitted without it.

        Returns
        -------
        DataFrame
            That ``class``; ``t2`` and ``q``, each with the ``_limit`` that it would reach alone;
            the ``pvalue``; and ``outlier``. That is ``"none"`` unless the p-value is below
            ``alpha``, by default the fit's, and then ``"within"`` if T² is to blame,
            ``"orthogonal"`` if Q is, or ``"both"``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> spectra = ss.datasets.tecator().iloc[:, 3:]
        >>> ss.simca("~ .", spectra, ncomp=3).outliers(spectra[:1] * -1)["outlier"].tolist()
        ['both']
        """
        alpha = self.alpha if alpha is None else alpha
        check_alpha(alpha)
        if new is None:
            index, nearest = self._analysis.study.design.index, observed(self._analysis)[0]
            values = class_outliers.own_distances(self._analyses)
        else:
            each = self._rows(new, missing)
            every = np.array(
                [np.c_[class_model(a).distances(r.x), simca.pvalues_of(a, r.x)] for a, r in each]
            )
            index, nearest = each[0][1].index, every[:, :, 2].argmax(axis=0)
            values = every[nearest, np.arange(len(nearest))]
        limits = [
            class_limits(a).law.limits(class_model(a).components, alpha) for a in self._analyses
        ]
        limit, known = np.array(limits)[nearest], ~np.isnan(values[:, 2])
        blame = (values[:, :2] > limit) @ [1, 2]
        kinds = np.where(values[:, 2] < alpha, np.where(blame, blame, 3), 0)
        columns = {
            "class": self._labelled(np.where(known, nearest, -1), index).array,
            **{"t2": values[:, 0], "t2_limit": limit[:, 0], "q": values[:, 1]},
            **{"q_limit": limit[:, 1], "pvalue": values[:, 2].clip(max=1)},
            "outlier": pd.Categorical.from_codes(np.where(known, kinds, -1), pd.Index(KINDS)),
        }
        return pd.DataFrame(columns, index.copy())

    def contributions(self, row: Any, label: Any = None) -> pd.DataFrame:
        """Share a row's ``t2`` and ``q`` among the predictors, to see which are responsible.

        Parameters
        ----------
        row
            The index label of a row used, or a new row as a Series, dict or one-row table.
        label
            The class to measure from. By default, the one that `outliers` judges the row by.
        """
        place = None if label is None else place_of(self.classes, label)
        if outliers.is_new(row):
            outliers.one_row(self._analysis, row, "raise")
            if place is None:
                place = int(self._pvalues(row, "raise").to_numpy().argmax())
            analysis, rows = self._rows(row, "raise")[place]
            shares = class_model(analysis).components.contributions(rows.x[0])
        else:
            at = outliers.position(self._analysis.study.design.index, row)
            place = observed(self._analysis)[0][at] if place is None else place
            shares = class_outliers.own_contributions(self._analyses[place], at)
        return pd.DataFrame(shares, self._analysis.recipe.names.copy(), ["t2", "q"])

    @property
    def scores(self) -> pd.DataFrame:
        """Every row's scores on each class's components, under that class's name."""
        return self.transform()

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Give the scores of new rows on each class's components, under that class's name."""
        each = [(class_model(one).components, rows) for one, rows in self._rows(new, "nan")]
        scores = [model.scaled(rows.x[None])[0] @ model.loadings for model, rows in each]
        return self._by_class(scores, each[0][1].index)

    @property
    def loadings(self) -> pd.DataFrame:
        """Each class's principal directions, of unit length, under that class's name."""
        loadings = [class_model(analysis).components.loadings for analysis in self._analyses]
        return self._by_class(loadings, self._analysis.recipe.names.copy())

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

    def _held_out_classes(self, kind: Kind) -> Measured:
        tested = simca.held_out_pvalues(self._analyses, kind)
        return replace(tested, values=simca.assign(self._analysis, tested.values))

    def _verdicts(self, test: pd.DataFrame, missing: Missing) -> Verdicts:
        pvalues = self._pvalues(test, missing).to_numpy()
        assigned = np.where(np.isnan(pvalues[:, 0]), -1, simca.assign(self._analysis, pvalues))
        return Verdicts(assigned, pvalues >= self.alpha)

    def _by_class(self, values: list[Floats], index: pd.Index) -> pd.DataFrame:
        frames = [pd.DataFrame(each, index, factor_labels(each.shape[1])) for each in values]
        return pd.concat(frames, axis=1, keys=self.classes)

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


def place_of(classes: pd.Index, label: Any) -> int:
    """Find a class."""
    if label not in list(classes):
        raise OptionError(f"The classes are {list(classes)}, not {label!r}.")
    return list(classes).index(label)

"""What the results of both classifiers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypeVar, get_args

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.refitting import study_again
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.arrays import Floats, Ints
from shrinkstats.classification.classes import (
    Confusion,
    class_facts,
    class_nesting_is_quick,
    labels_of,
    observed,
)
from shrinkstats.classification.fitting import analyses_again
from shrinkstats.classification.outside import Outcome, Verdicts
from shrinkstats.display.console import printable
from shrinkstats.display.notebook import html_view
from shrinkstats.display.numbers import format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError
from shrinkstats.formula import as_frame
from shrinkstats.notes import Note, note, sentences
from shrinkstats.results import outlets
from shrinkstats.results.header import describe_predictors
from shrinkstats.results.view import Entries, View
from shrinkstats.validation.row_scores import Measured

Kind: TypeAlias = Literal["cv", "nested", "training"]
Missing: TypeAlias = Literal["nan", "raise"]

NO_CLASS = "(none)"
MOST_CLASSES_SHOWN = 12
_FEW_ROWS = 5


class Classifier(ABC):
    """A fitted classifier. Members are computed when first used, and then kept."""

    # Whether a row can be assigned to no class.
    _rejects = False

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self._analyses = list(analyses)
        self._analysis = self._analyses[0]
        self._view = (
            View.of(analyses) if self._analysis.response_names else View({"": (self._analysis, 0)})
        )

    @property
    def formula(self) -> str:
        """The formula."""
        return self._analysis.recipe.formula

    @property
    def classes(self) -> pd.Index:
        """The classes, named after the response."""
        responses = self._analysis.recipe.responses
        name = responses[0].expression.label if responses else "class"
        classes: pd.Index = pd.Index(list(labels_of(self._analysis)), name=name)
        return classes

    @property
    def nobs(self) -> float:
        """The number of rows used."""
        return float(class_facts(self._analysis).counts.sum())

    @property
    def observed(self) -> pd.Series:
        """The class of each row used."""
        return self._labelled(observed(self._analysis)[0], self._analysis.study.design.index)

    @property
    @abstractmethod
    def tuning(self) -> dict[str, Any]:
        """The tuning parameters of this fit."""

    @property
    @abstractmethod
    def cv_table(self) -> pd.DataFrame:
        """The held-out errors of every candidate."""

    @abstractmethod
    def predict(self, new: Any = None, *, missing: Missing = "nan") -> pd.Series:
        """Give the class of new rows."""

    def confusion(self, kind: Kind | Any = "cv", *, test: Any = None) -> pd.DataFrame:
        """Count the rows of each true class (rows) by the class assigned (columns).

        Parameters
        ----------
        kind : {"cv", "nested", "training"}
            Classify held-out rows with the chosen tuning, held-out rows with the tuning repeated
            without them, or the training rows themselves. Repeats are averaged.
        test : table, optional
            Classify these rows instead; they may also be given first. A class that the fit has
            not seen gets a row of its own.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> fit = ss.plsda("fatty ~ cols(850, 1050)", meats[:172])
        >>> int(fit.confusion(meats[172:]).sum(axis=None))
        43
        """
        columns = pd.Index([*self.classes, *[NO_CLASS] * self._rejects], name="predicted")
        if test is not None or not pd.api.types.is_scalar(kind):
            found = self._outcome(as_frame(kind if test is None else test), "nan")
            labels = pd.Index(found.labels, name=self.classes.name)
            frame = counts_frame(found.counts[:, : len(columns)], labels, columns)
            return frame.iloc[1:] if self._analysis.recipe.classes is None else frame
        if kind not in get_args(Kind):
            raise OptionError(f"kind must be 'cv', 'nested', 'training' or a table, not {kind!r}.")
        return counts_frame(self._confusion(kind).counts[:, : len(columns)], self.classes, columns)

    @property
    def balanced_error(self) -> float:
        """The mean over classes of the share of training rows that are misclassified."""
        return self._confusion("training").balanced_error

    @property
    def balanced_error_cv(self) -> float:
        """The balanced error of held-out rows. After tuning it is a little optimistic."""
        return self._confusion("cv").balanced_error

    @property
    def balanced_error_nested(self) -> float:
        """The balanced error with the tuning repeated inside each outer fold."""
        return self._confusion("nested").balanced_error

    @property
    def cv_predictions(self) -> pd.Series | pd.DataFrame:
        """Each row's class from the fit that left it out; a column a repeat if repeated."""
        plans, index = plans_of(self._analysis), self._analysis.study.design.index
        round_of_split = np.repeat(np.arange(len(plans)), [len(plan.splits) for plan in plans])
        tested = self._held_out_classes("cv")
        codes = np.full((len(plans), len(index)), -1)
        codes[round_of_split[tested.split], tested.row] = tested.values
        rounds = [self._labelled(each, index) for each in codes]
        if len(rounds) == 1:
            return rounds[0]
        return pd.DataFrame(dict(enumerate(rounds))).rename_axis(columns="repeat")

    def validate(self, test: Any, *, missing: Missing = "nan") -> pd.Series:
        """Measure the classifier on an outside set whose classes are known.

        Returns
        -------
        Series
            ``n``, ``n_dropped``, and ``n_foreign`` rows of classes that the fit has not seen;
            the ``error`` and ``balanced_error`` of the other rows; for each class its
            ``sensitivity[...]``, the share of its members that it takes, and ``specificity[...]``,
            the share of all other rows that it does not; and the share of rows that `outliers`
            finds ``outlying``. A fit without a left side gives only the counts and the last.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> ss.plsda("fatty ~ cols(850, 1050)", meats[:172]).validate(meats[172:])["n"]
        43
        """
        found = self._outcome(table := as_frame(test), missing)
        values: dict[str, Any] = {"n": len(found.true), "n_dropped": len(table) - len(found.true)}
        if self._analysis.recipe.classes is not None:
            values |= {"n_foreign": int((found.true >= len(self.classes)).sum())} | found.rates()
        values["outlying"] = self._share_outlying(table[found.usable])
        return pd.Series(values, dtype=object, name=self.classes.name)

    @abstractmethod
    def outliers(self, new: Any = None) -> pd.DataFrame:
        """Measure how unlike the training rows some rows are."""

    def refit(
        self, drop: Any = None, *, formula: Any = None, data: Any = None, **options: Any
    ) -> Self:
        """Repeat the analysis, tuning included, with other rows, terms, data or options.

        Parameters
        ----------
        drop
            Index labels of the rows to leave out. The summary lists them.
        formula
            Another formula. If its left side is ``.`` or absent, a dot stands for that side of the
            present formula, as in ``". ~ . - Cu + log(Cu)"``.
        data
            Another table. This works on a model that was saved without its rows too.
        **options
            New values for the method's parameters, or for the shared options. The remaining rows
            keep their folds unless an option about the folds is given.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> ss.plsda("fatty ~ cols(850, 1050)", meats).refit(drop=meats.index[:5], ncomp=3).nobs
        210.0
        """
        old, own = self._analysis, self._analysis.method.parameters()
        arguments = {name: options.pop(name) for name in own if name in options}
        study = study_again(
            old, drop, formula, data, Options.of(vars(old.options) | options, own), options
        )
        return fitted(type(self), analyses_again(self._analyses, study, arguments))

    def report(self, path: str | PathLike[str], *, test: Any = None) -> None:
        """Write one self-contained HTML page, with the outcome on any ``test`` set."""
        outlets.report(self, path, test)

    def summary(self, title: str | None = None, *, nested: bool | None = None) -> Summary:
        """Summarize the fit, with its cross-validated confusion table and balanced errors.

        ``nested`` says whether to run nested validation. By default it runs unless it is slow.
        """
        analysis, facts = self._analysis, class_facts(self._analysis)
        dropped = f" ({facts.n_dropped} dropped)" if facts.n_dropped else ""
        left = [
            ("Observations", f"{facts.counts.sum()}{dropped}"),
            ("Predictors", describe_predictors(analysis)),
            *self._summary_facts(),
        ]
        if analysis.options.cv is not False:
            left.append(("Folds", facts.folds))
        right, tables, notes = self._summary_errors(nested)
        more_tables, more_notes = self._summary_extras()
        tables, notes = [*tables, *more_tables], [*more_notes, *notes]
        if len(small := self.classes[facts.counts < _FEW_ROWS]):
            notes.append(note("small_classes", names=tuple(map(str, small)), rows=_FEW_ROWS))
        title = title or f"{analysis.method.title}: {self.formula}"
        return Summary(
            title, left, right, tables, sentences([*notes, *order_notes(analysis), *facts.notes])
        )

    @property
    def plot(self) -> "outlets.ClassifierPlots":
        """The plots: ``fit.plot()`` is an overview."""
        gallery: outlets.ClassifierPlots = outlets.plots(self)
        return gallery

    def save(self, path: str | PathLike[str], *, data: bool = False) -> None:
        """Save the model for `shrinkstats.load`, with its training rows only if ``data``."""
        outlets.save(self, path, data)

    def __repr__(self) -> str:
        facts = "; ".join(f"{name} {value}" for name, value in self._summary_facts())
        return printable(
            f"{self._analysis.method.title}: {self.formula:.50}\n"
            f"  {self.nobs:.0f} rows in {len(self.classes)} class{'es' * (len(self.classes) > 1)}; "
            f"predictors: {describe_predictors(self._analysis)}\n  {facts}"
        )

    def _repr_html_(self) -> str:
        return html_view(repr(self))

    def _outcome(self, test: pd.DataFrame, missing: Missing) -> Outcome:
        said = self._verdicts(test, missing)
        return Outcome.of(self._analysis.recipe, list(self.classes), test, said)

    def _share_outlying(self, rows: pd.DataFrame) -> float:
        return float((self.outliers(rows)["outlier"] != "none").mean())

    def _labelled(self, codes: Ints, index: pd.Index) -> pd.Series:
        """Turn class numbers into classes; any other number is missing."""
        classes = self.classes
        known = np.where(codes < len(classes), codes, -1)
        ordered = any(response.ordered for response in self._analysis.recipe.responses)
        values = pd.Categorical.from_codes(known, classes, ordered=ordered)
        return pd.Series(values, index.copy(), name=classes.name)

    def _summary_errors(self, nested: bool | None) -> tuple[Entries, list[Table], list[Note]]:
        """Give the error rates and the confusion table, with notes about them."""
        right = [("Balanced error, training", format_fixed(self.balanced_error))]
        notes = [note("balanced_error")]
        if self._analysis.options.cv is False:
            notes.append(note("classes_not_validated"))
            return right, [self._confusion_table("training", "Training rows")], notes
        right.append(("Balanced error, cross-validated", format_fixed(self.balanced_error_cv)))
        nested = class_nesting_is_quick(self._analysis) if nested is None else nested
        if self._is_tuned and nested and not np.isnan(error := self.balanced_error_nested):
            right.append(("Nested (allows for tuning)", format_fixed(error)))
        elif self._is_tuned:
            notes.append(note("classes_not_nested", too_few=bool(nested)))
        return right, [self._confusion_table("cv", "Cross-validated")], notes

    def _confusion_table(self, kind: Kind, which: str) -> Table:
        frame, errors = self.confusion(kind), self._confusion(kind).errors
        if len(frame) > MOST_CLASSES_SHOWN:
            worst = np.argsort(-errors, kind="stable")[:MOST_CLASSES_SHOWN]
            wrong = frame.to_numpy() * (1 - np.eye(*frame.shape))
            taken_for = np.where(wrong.any(axis=1), frame.columns[wrong.argmax(axis=1)], "")
            rows = [
                [str(frame.index[k]), format_fixed(errors[k]), str(taken_for[k])] for k in worst
            ]
            title = f"{which}: the {len(worst)} worst of {len(frame)} classes"
            return Table(["", "error", "most often taken for"], rows, title)
        table = counts_table(frame, f"{which}: true class (rows) by predicted class")
        rows = [[*row, format_fixed(error)] for row, error in zip(table.rows, errors, strict=True)]
        return Table([*table.header, "error"], rows, table.title)

    @property
    @abstractmethod
    def _is_tuned(self) -> bool:
        """Whether the cross-validated error has helped to shape the classifier."""

    @abstractmethod
    def _confusion(self, kind: Kind) -> Confusion:
        """Give one kind of confusion table."""

    @abstractmethod
    def _held_out_classes(self, kind: Kind) -> Measured:
        """Give the class assigned to each held-out row, in plain or in nested validation."""

    @abstractmethod
    def _verdicts(self, test: pd.DataFrame, missing: Missing) -> Verdicts:
        """Classify outside rows."""

    @abstractmethod
    def _summary_facts(self) -> list[tuple[str, str]]:
        """Give the tuning and the settings."""

    @abstractmethod
    def _summary_extras(self) -> tuple[list[Table], list[Note]]:
        """Give further tables and notes."""


C = TypeVar("C", bound=Classifier)


def fitted(kind: type[C], analyses: Sequence[Analysis]) -> C:
    """Tune and fit the analyses now, so that an error is raised by the call that caused it."""
    classifier = kind(analyses)
    _ = classifier.tuning
    return classifier


def nested_classes(classifier: Classifier) -> Measured:
    """Give each outer row's class, for a comparison."""
    return classifier._held_out_classes("nested")  # noqa: SLF001


def check_missing(missing: str) -> None:
    """Refuse the ways of handling incomplete rows that only regressions have."""
    if missing not in get_args(Missing):
        raise OptionError(f"missing must be 'nan' or 'raise' for a classifier, not {missing!r}.")


def counts_frame(counts: Floats, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """Label counts, as integers unless averaging over repeats has left fractions."""
    whole = (counts == np.round(counts)).all()
    return pd.DataFrame(counts.astype(int) if whole else counts, index, columns)


def counts_table(frame: pd.DataFrame, title: str) -> Table:
    """Format a frame of counts."""
    rows = [
        [str(label), *(format_number(round(float(count), 1), 7) for count in counts)]
        for label, counts in zip(frame.index, frame.to_numpy(), strict=True)
    ]
    return Table(["", *map(str, frame.columns)], rows, title)

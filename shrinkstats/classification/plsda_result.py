"""The result of PLS discriminant analysis."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.arrays import Floats
from shrinkstats.classification import foreign, permutation, plsda
from shrinkstats.classification.classes import Confusion
from shrinkstats.classification.methods import PLSDA, prior_pairs
from shrinkstats.classification.outside import Verdicts
from shrinkstats.classification.plsda import plsda_choice, plsda_held_out, plsda_rule
from shrinkstats.classification.result import Classifier, Kind, Missing, check_missing
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.formula import NewRows
from shrinkstats.formula.diagnosis import warn
from shrinkstats.notes import Note, note
from shrinkstats.notes.rules import rule_name
from shrinkstats.results import outliers, prediction, resampling
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.validation.row_scores import Measured

_MOST_SHOWN = 10


class PLSDAResult(Classifier):
    """The result of `plsda`. Scores, loadings and weights are normalised as for `pls`."""

    @property
    def ncomp(self) -> int:
        """The number of factors."""
        return int(plsda_rule(self._analysis).factors.rotation.shape[1])

    @property
    def tuning(self) -> dict[str, int]:
        """The tuning parameters of this fit."""
        return {"ncomp": self.ncomp}

    @property
    def priors(self) -> pd.Series:
        """The classes' prior probabilities."""
        return pd.Series(plsda.priors_of(self._analysis), self.classes, name="prior")

    @property
    def params(self) -> pd.DataFrame:
        """Each class's discriminant function in original units, before calibration."""
        terms = self._analysis.recipe.names.insert(0, "Intercept")
        return pd.DataFrame(plsda_rule(self._analysis).coefficients, terms, self.classes)

    def predict(
        self, new: Any = None, *, missing: Missing = "nan", priors: Any = None
    ) -> pd.Series:
        """Give the likeliest class of new rows, or of the rows used. An incomplete row gets NaN.

        ``priors`` is as for `predict_proba`.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> ss.plsda("fatty ~ cols(850, 1050)", meats[4:]).predict(meats[1:4]).tolist()
        [True, False, False]
        """
        rows = self._rows_to_classify(new, missing)
        best = plsda.likeliest(
            self._analysis, rows.x, None if priors is None else prior_pairs(priors)
        )
        return self._labelled(np.where(rows.complete, best, -1), rows.index)

    def predict_proba(
        self, new: Any = None, *, missing: Missing = "nan", priors: Any = None
    ) -> pd.DataFrame:
        """Give each class's probability, assuming that a row belongs to one of them.

        Parameters
        ----------
        new, missing
            The rows, by default those used, and whether an incomplete one gets NaN or an error.
        priors : "equal", "proportional" or mapping, optional
            How common the classes are where the rows come from. By default, the fit's `priors`.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> fit = ss.plsda("fatty ~ cols(850, 1050)", meats)
        >>> rare = fit.predict_proba(meats[:5], priors={True: 0.01, False: 0.99})
        >>> bool((rare[True] < fit.predict_proba(meats[:5])[True]).all())
        True
        """
        rows = self._rows_to_classify(new, missing)
        odds = plsda.log_odds(
            self._analysis, rows.x, None if priors is None else prior_pairs(priors)
        )
        probabilities = scipy.special.softmax(odds, axis=1) if len(odds) else odds
        return pd.DataFrame(probabilities, rows.index, self.classes)

    def outliers(
        self, new: Any = None, alpha: float = 0.05, *, missing: Missing = "nan"
    ) -> pd.DataFrame:
        """Measure how unusual rows are within the factors' space (T²) and off it (Q).

        The columns and ``alpha`` are as for a regression. The rows used, which are the default,
        are each judged by the fit that left them out.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
        >>> fit = ss.plsda("fatty ~ cols(850, 1050)", meats)
        >>> bool(fit.outliers(meats.iloc[:1, 3:-1] ** 2)["q_pvalue"].iloc[0] < 0.05)
        True
        """
        check_missing(missing)
        return outliers.of_predictors(foreign.as_factors(self._analysis), new, alpha, missing)

    def contributions(self, row: Any) -> pd.DataFrame:
        """Share ``t2`` and ``q`` among the predictors, for a new row or the label of one used."""
        return outliers.contributions(foreign.as_factors(self._analysis), row, "raise")

    @property
    def scores(self) -> pd.DataFrame:
        """The factors' values at the rows used."""
        return self.transform()

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Give the scores of new rows."""
        rows = self._rows(new, "nan")
        return self._by_factor(plsda_rule(self._analysis).factors.scores(rows.x), rows.index)

    @property
    def loadings(self) -> pd.DataFrame:
        """Each predictor's regression on the scores."""
        model = plsda_rule(self._analysis).factors
        return self._by_factor(model.loadings / model.score_lengths, self._analysis.recipe.names)

    @property
    def x_weights(self) -> pd.DataFrame:
        """The unit weight vectors that define the factors."""
        weights = plsda_rule(self._analysis).factors.weights
        return self._by_factor(weights, self._analysis.recipe.names)

    @property
    def vip(self) -> pd.Series:
        """Variable importance in projection. Its mean square is 1."""
        vip = plsda_rule(self._analysis).factors.vip()
        return pd.Series(vip, self._analysis.recipe.names.copy(), name="vip")

    @property
    def cv_table(self) -> pd.DataFrame:
        """A row a candidate: its ``error`` under the priors with ``se``, and ``balanced_error``."""
        errors, grid = plsda.plsda_errors(self._analysis), plsda_choice(self._analysis).grid
        measures = {"error": errors.error, "se": errors.se, "balanced_error": errors.balanced}
        return pd.DataFrame(grid.shown | measures)

    def permutation_test(
        self, n_permutations: int = 199, seed: int = 0
    ) -> resampling.PermutationTest:
        """Test that the class is unrelated to the predictors, repeating the tuning each time."""
        resampling.check_permutations(n_permutations, seed)
        statistic = permutation.cross_validated_error(self._analysis)
        null = permutation.permuted_errors(self._analysis, n_permutations, seed)
        return resampling.ranked("Cross-validated error", statistic, null, sign=-1)

    def _rows(self, new: Any, missing: str) -> NewRows:
        check_missing(missing)
        return prediction.rows_of(self._analysis, new, missing)

    def _rows_to_classify(self, new: Any, missing: str) -> NewRows:
        rows = self._rows(new, missing)
        if new is not None and (count := foreign.count_foreign(self._analysis, rows.x)):
            warn(
                f"{count:,} of the {len(rows.x):,} rows are unlike all the training rows, so their "
                "classes and probabilities cannot be trusted. outliers(new) shows which they are."
            )
        return rows

    def _by_factor(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index.copy(), factor_labels(values.shape[1]))

    @property
    def _method(self) -> PLSDA:
        assert isinstance(self._analysis.method, PLSDA)
        return self._analysis.method

    @property
    def _is_tuned(self) -> bool:
        is_chosen = plsda_choice(self._analysis).rule is not None
        return is_chosen or plsda.calibration_moves_rows(self._analysis)

    def _confusion(self, kind: Kind) -> Confusion:
        if kind == "cv":
            return plsda_held_out(self._analysis).confusion
        return (plsda.plsda_nested if kind == "nested" else plsda.plsda_training)(self._analysis)

    def _held_out_classes(self, kind: Kind) -> Measured:
        return (plsda.held_out_classes if kind == "cv" else plsda.nested_classes)(self._analysis)

    def _verdicts(self, test: pd.DataFrame, missing: Missing) -> Verdicts:
        rows = self._rows(test, missing)
        assigned = np.where(rows.complete, plsda.likeliest(self._analysis, rows.x), -1)
        return Verdicts(assigned, assigned[:, None] == np.arange(len(self.classes)))

    def _share_outlying(self, rows: pd.DataFrame) -> float:
        return super()._share_outlying(rows) if foreign.knows_outliers(self._analysis) else np.nan

    def _summary_facts(self) -> list[tuple[str, str]]:
        rule, priors = plsda_choice(self._analysis).rule, self._method.priors
        how = f" ({rule_name(rule)})" if rule else ""
        shown = priors if isinstance(priors, str) else ", ".join(map(format_fixed, self.priors))
        return [("ncomp", f"{self.ncomp}{how}"), ("Priors", shown)]

    def _summary_extras(self) -> tuple[list[Table], list[Note]]:
        asked, notes = plsda_choice(self._analysis).chosen["ncomp"][0], []
        if asked > self.ncomp:
            notes.append(note("class_factors_run_out", found=self.ncomp, asked=int(asked)))
        if self.ncomp == 0:
            return [], [*notes, note("no_class_factors")]
        notes.append(note("class_shares", equal=self._method.priors == "equal"))
        if (fitted := plsda.calibration_of(self._analysis)) and fitted.sharpness < 1:
            notes.append(note("softened", factor=fitted.sharpness))
        vip = self.vip.nlargest(_MOST_SHOWN)
        rows = [[str(name), format_fixed(value, 2)] for name, value in vip.items()]
        return [Table(["", "VIP"], rows, "The most important predictors")], notes

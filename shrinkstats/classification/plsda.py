"""The parts of a PLS discriminant analysis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import Choice, plans_of, tune
from shrinkstats.arrays import Floats, Ints
from shrinkstats.classification.classes import Confusion, confusion_of, error_rates, observed
from shrinkstats.classification.discriminant import Discriminants, sharpness
from shrinkstats.classification.methods import PLSDA
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.inference.factors import FactorModel
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Problem
from shrinkstats.validation.crossval import select
from shrinkstats.validation.row_scores import Examiner, Measured


@dataclass(frozen=True, eq=False)
class ClassErrors:
    """Each candidate's error under the priors, its standard error, and its balanced error."""

    error: Floats
    se: Floats
    balanced: Floats

    def pick(self, rule: str) -> int:
        """Choose a candidate."""
        return int(select(self.error, self.se, rule))


@dataclass(frozen=True, eq=False)
class Rule:
    """The factors, and the discriminant functions (1 + predictors, classes) in original units."""

    factors: FactorModel
    coefficients: Floats

    def scores(self, x: Floats) -> Floats:
        """Evaluate the discriminant functions on rows of the design."""
        center, slopes = self.factors.center, self.coefficients[1:]
        scores: Floats = (x - center) @ slopes + (self.coefficients[0] + center @ slopes)
        return scores


@dataclass(frozen=True, eq=False)
class HeldOutFit:
    """The chosen candidate's held-out confusion, and what its probabilities should be scaled by."""

    confusion: Confusion
    sharpness: float


@part("plsda_choice")
def plsda_choice(analysis: Analysis) -> Choice:
    """Choose the number of factors with the least held-out error under the priors."""
    grid = analysis.solve(analysis.method.grid)
    if len(grid) == 1:
        return Choice(grid, 0, None)
    if analysis.options.cv is False:
        raise OptionError("Tuning plsda needs cross-validation, which cv=False turned off.")
    return tune(analysis, grid, lambda wanted, _: _cross_validate(analysis, wanted), plsda_errors)


@part("plsda_errors")
def plsda_errors(analysis: Analysis) -> ClassErrors:
    """Cross-validate the candidates."""
    grid = plsda_choice(analysis).grid
    # Tuning has just left its errors here.
    return analysis.parts.get(plsda_errors.key) or _cross_validate(analysis, grid)


@part("plsda_rule")
def plsda_rule(analysis: Analysis) -> Rule:
    """Fit the chosen candidate to all the rows."""
    chosen, priors = plsda_choice(analysis).chosen, given_priors(analysis)

    def work(problem: Problem) -> Rule:
        factors = _method(analysis).factors(problem, chosen)
        model = FactorModel.of(problem, factors)
        intercepts, slopes = Discriminants.of(problem, factors.rotation, priors).linear_rule()
        slopes = slopes * model.inverse_scale[:, None]
        return Rule(model, np.vstack([intercepts - model.center @ slopes, slopes]))

    return analysis.solve(work)


@part("plsda_training")
def plsda_training(analysis: Analysis) -> Confusion:
    """Classify the training rows."""
    assigned = plsda_rule(analysis).scores(analysis.study.design.x).argmax(axis=1)
    return confusion_of(analysis, np.arange(len(assigned)), assigned)


@part("plsda_held_out")
def plsda_held_out(analysis: Analysis) -> HeldOutFit:
    """Classify each tested row by the chosen candidate as fitted without it."""
    tested, (classes, weights) = held_out_scores(analysis), observed(analysis)
    rows, scores = tested.row, tested.values
    confusion = confusion_of(analysis, rows, scores.argmax(axis=1), len(plans_of(analysis)))
    under_priors = weights * (priors_of(analysis) / np.bincount(classes, weights))[classes]
    factor = sharpness(scores, classes[rows], under_priors[rows], len(np.unique(rows)))
    return HeldOutFit(confusion, factor)


@part("plsda_nested")
def plsda_nested(analysis: Analysis) -> Confusion:
    """Classify each outer fold with the number of factors that the other folds choose."""
    tuned = plsda_choice(analysis)
    if tuned.rule is None:
        return plsda_held_out(analysis).confusion
    plans = plans_of(analysis)
    rows, assigned = [np.zeros(0, dtype=int)], [np.zeros(0, dtype=int)]
    for inner, outer in _examiner(analysis, tuned.grid, _labels).nested(plans):
        errors = _errors(analysis, inner, 1)
        rows.append(outer.row)
        assigned.append(outer.values[:, errors.pick(tuned.rule)])
    return confusion_of(analysis, np.concatenate(rows), np.concatenate(assigned), len(plans))


def held_out_scores(analysis: Analysis) -> Measured:
    """Give the chosen candidate's discriminant scores of the tested rows."""
    examiner = _examiner(analysis, plsda_choice(analysis).chosen, lambda scores: scores[:, :, 0])
    return examiner.test(plans_of(analysis))


def given_priors(analysis: Analysis) -> Floats | None:
    """Give the priors in the order of the classes, or None if they are the classes' shares."""
    priors, classes = _method(analysis).priors, list(analysis.recipe.classes or ())
    if isinstance(priors, str):
        return None if priors == "proportional" else np.full(len(classes), 1 / len(classes))
    given = dict(priors)
    for label in given.keys() - set(classes):
        hint = suggestion(str(label), map(str, classes)) or f" The classes are {classes}."
        raise OptionError(f"priors names {label!r}, which is not a class.{hint}")
    for label in set(classes) - given.keys():
        raise OptionError(f"priors gives no number for the class {label!r}.")
    return np.array([given[label] / sum(given.values()) for label in classes])


def priors_of(analysis: Analysis) -> Floats:
    """Give the priors of the fit to all rows."""
    priors = given_priors(analysis)
    return plsda_rule(analysis).factors.y_center if priors is None else priors


def _method(analysis: Analysis) -> PLSDA:
    assert isinstance(analysis.method, PLSDA)
    return analysis.method


def _labels(scores: Floats) -> Ints:
    labels: Ints = scores.argmax(axis=-1).astype(np.min_scalar_type(scores.shape[-1]))
    return labels


def _examiner(analysis: Analysis, grid: Grid, keep: Callable[[Floats], np.ndarray]) -> Examiner:
    priors, counts = given_priors(analysis), grid["ncomp"].astype(int)

    def measure(problem: Problem) -> Callable[[Floats], np.ndarray]:
        rotation = _method(analysis).factors(problem, grid.take(len(grid) - 1)).rotation
        rules = Discriminants.of(problem, rotation, priors)
        return lambda rows: keep(rules.scores(problem.transform(rows)[0], counts))

    return Examiner(analysis.model, grid, measure)


def _cross_validate(analysis: Analysis, grid: Grid) -> ClassErrors:
    plans = plans_of(analysis)
    return _errors(analysis, _examiner(analysis, grid, _labels).test(plans), len(plans))


def _errors(analysis: Analysis, tested: Measured, n_rounds: int) -> ClassErrors:
    wrong = tested.values != observed(analysis)[0][tested.row, None]
    rates, variances, totals = error_rates(analysis, tested.row, wrong, n_rounds)
    priors = given_priors(analysis)
    shares = totals if priors is None else priors * (totals > 0)
    shares = shares / shares.sum()
    return ClassErrors(shares @ rates, np.sqrt(shares**2 @ variances), rates[totals > 0].mean(0))

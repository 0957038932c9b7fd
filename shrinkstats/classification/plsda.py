"""The parts of a PLS discriminant analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.ranges import check_range
from shrinkstats.analysis.tuning import Choice, plans_of, tune
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.classification.calibration import centring_shifts, sharpness, softened
from shrinkstats.classification.classes import (
    Confusion,
    class_facts,
    confusion_of,
    error_rates,
    observed,
    sum_by_class,
)
from shrinkstats.classification.discriminant import Discriminants
from shrinkstats.classification.methods import PLSDA, Priors
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.inference.factors import FactorModel
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.opls import predictive_first
from shrinkstats.problem import Problem
from shrinkstats.validation.crossval import select
from shrinkstats.validation.row_scores import Examiner, Measured, joined

_IMBALANCE = 2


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
    """The chosen candidate's held-out confusion, and the calibration of its scores.

    Attributes
    ----------
    sharpness, shifts
        The factor on the evidence, and what is first added to each class's. A model of format 1
        has no shifts, and its factor scales the log priors too.
    """

    confusion: Confusion
    sharpness: float
    shifts: Floats | None = None


@part("plsda_choice")
def plsda_choice(analysis: Analysis) -> Choice:
    """Choose the number of factors with the least held-out error under the priors."""
    check_range(analysis)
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
        if _method(analysis).orthogonal:
            factors = predictive_first(problem, factors)
        model = FactorModel.of(problem, factors)
        intercepts, slopes = Discriminants.of(problem, factors.rotation, priors).linear_rule()
        slopes = slopes * model.inverse_scale[:, None]
        return Rule(model, np.vstack([intercepts - model.center @ slopes, slopes]))

    return analysis.solve(work)


@part("plsda_training")
def plsda_training(analysis: Analysis) -> Confusion:
    """Classify the training rows."""
    assigned = likeliest(analysis, analysis.study.design.x)
    return confusion_of(analysis, np.arange(len(assigned)), assigned)


@part("plsda_held_out")
def plsda_held_out(analysis: Analysis) -> HeldOutFit:
    """Classify each tested row by the chosen candidate as fitted without it."""
    tested = _examiner(analysis, plsda_choice(analysis).chosen, scores=True).test(
        plans_of(analysis)
    )
    assigned = _assigned(analysis, tested, tested)[:, 0]
    confusion = confusion_of(analysis, tested.row, assigned, len(plans_of(analysis)))
    shifts = _shifts(analysis, tested)
    return HeldOutFit(confusion, _sharpness(analysis, tested, shifts).item(), shifts[0])


@part("plsda_nested")
def plsda_nested(analysis: Analysis) -> Confusion:
    """Tabulate the `nested_classes`."""
    if plsda_choice(analysis).rule is None and not calibration_moves_rows(analysis):
        return plsda_held_out(analysis).confusion
    tested = nested_classes(analysis)
    return confusion_of(analysis, tested.row, tested.values, len(plans_of(analysis)))


def nested_classes(analysis: Analysis) -> Measured:
    """Classify each outer fold with the factors and the calibration that the other folds choose."""
    tuned, nothing = plsda_choice(analysis), np.zeros(0, dtype=int)
    pieces, first = [Measured(nothing, nothing, nothing)], 0
    for plan in plans_of(analysis):
        for inner, outer in _examiner(analysis, tuned.grid).nested([plan]):
            best = _errors(analysis, inner, 1).pick(tuned.rule or "min")
            classes = _assigned(analysis, inner, outer)[:, best]
            pieces.append(Measured(outer.split + first, outer.row, classes))
        first += len(plan.splits)
    return joined(pieces)


def held_out_classes(analysis: Analysis) -> Measured:
    """Give the class that the chosen candidate assigns to each tested row."""
    tested = _examiner(analysis, plsda_choice(analysis).chosen).test(plans_of(analysis))
    return replace(tested, values=_assigned(analysis, tested, tested)[:, 0])


def calibration_of(analysis: Analysis) -> HeldOutFit | None:
    """Give the calibration of the fit to all rows, if it has one."""
    is_wanted = _method(analysis).calibrate and analysis.options.cv is not False
    has_factors = plsda_rule(analysis).factors.rotation.size
    return plsda_held_out(analysis) if is_wanted and has_factors else None


def calibration_moves_rows(analysis: Analysis) -> bool:
    """Tell whether calibration can change a row's class: by shifts, or through unequal priors."""
    method, fitted = _method(analysis), analysis.parts.get(plsda_held_out.key)
    if not method.calibrate or analysis.options.cv is False or (fitted and fitted.shifts is None):
        return False
    return method.priors != "equal" or _is_imbalanced(analysis)


def log_odds(analysis: Analysis, x: Floats, priors: Priors | None = None) -> Floats:
    """Give the log probabilities of rows of the design, up to a constant for each row."""
    scores, own = plsda_rule(analysis).scores(x), priors_of(analysis)
    if (fitted := calibration_of(analysis)) is not None:
        if fitted.shifts is None and priors is None:
            return fitted.sharpness * scores
        shifted = scores if fitted.shifts is None else scores + fitted.shifts
        scores = softened(shifted, fitted.sharpness, own)
    return scores if priors is None else scores + np.log(priors_of(analysis, priors) / own)


def likeliest(analysis: Analysis, x: Floats, priors: Priors | None = None) -> Ints:
    """Number the class with the largest `log_odds`."""
    is_plain = priors is None and not calibration_moves_rows(analysis)
    scores = plsda_rule(analysis).scores(x) if is_plain else log_odds(analysis, x, priors)
    classes: Ints = scores.argmax(axis=1)
    return classes


def given_priors(analysis: Analysis, instead: Priors | None = None) -> Floats | None:
    """Give the priors in the order of the classes, or None if they are the classes' shares."""
    priors = _method(analysis).priors if instead is None else instead
    classes = list(analysis.recipe.classes or ())
    if isinstance(priors, str):
        return None if priors == "proportional" else np.full(len(classes), 1 / len(classes))
    given = dict(priors)
    for label in given.keys() - set(classes):
        hint = suggestion(str(label), map(str, classes)) or f" The classes are {classes}."
        raise OptionError(f"priors names {label!r}, which is not a class.{hint}")
    for label in set(classes) - given.keys():
        raise OptionError(f"priors gives no number for the class {label!r}.")
    return np.array([given[label] / sum(given.values()) for label in classes])


def priors_of(analysis: Analysis, instead: Priors | None = None) -> Floats:
    """Give the priors of the fit to all rows, or these others."""
    priors = given_priors(analysis, instead)
    return plsda_rule(analysis).factors.y_center if priors is None else priors


def _method(analysis: Analysis) -> PLSDA:
    assert isinstance(analysis.method, PLSDA)
    return analysis.method


def _assigned(analysis: Analysis, tuned_on: Measured, tested: Measured) -> Ints:
    """Give the classes (entries, candidates) of what `_examiner` measured."""
    if tested.values.ndim == 2:
        return tested.values
    scores = tested.values
    if calibration_moves_rows(analysis):
        shifts = _shifts(analysis, tuned_on)
        scores = scores + shifts
        if _method(analysis).priors != "equal":
            factors = _sharpness(analysis, tuned_on, shifts)
            scores = softened(scores, factors[:, None], _under_priors(analysis, tuned_on)[2])
    classes: Ints = scores.argmax(axis=-1)
    return classes


def _is_imbalanced(analysis: Analysis) -> bool:
    counts = class_facts(analysis).counts
    return bool(counts.max() >= _IMBALANCE * counts.min())


def _shifts(analysis: Analysis, tested: Measured) -> Floats:
    """Give each candidate's shifts. Between classes of like size they would be only noise."""
    if not _is_imbalanced(analysis):
        return np.zeros(tested.values.shape[1:])
    return centring_shifts(tested.values, *_under_priors(analysis, tested))


def _sharpness(analysis: Analysis, tested: Measured, shifts: Floats) -> Floats:
    (classes, weights, priors), n = _under_priors(analysis, tested), len(np.unique(tested.row))
    by_candidate = (tested.values + shifts).swapaxes(0, 1)
    return np.array([sharpness(scores, classes, weights, n, priors) for scores in by_candidate])


def _under_priors(analysis: Analysis, tested: Measured) -> tuple[Ints, Floats, Floats]:
    """Give the entries' classes, weights that make the classes' shares the priors, and those."""
    classes, weights = observed(analysis)
    classes, weights = classes[tested.row], weights[tested.row]
    totals = sum_by_class(classes, weights, tested.values.shape[2])
    if (priors := given_priors(analysis)) is None:
        priors = totals / totals.sum() if totals.all() else np.full(len(totals), 1 / len(totals))
    return classes, weights * ratio(priors, totals)[classes], priors


def _examiner(analysis: Analysis, grid: Grid, *, scores: bool = False) -> Examiner:
    """Measure discriminant scores if they are wanted or needed, and otherwise just the classes."""
    priors, counts = given_priors(analysis), grid["ncomp"].astype(int)

    def keep(values: Floats) -> np.ndarray:
        if scores or calibration_moves_rows(analysis):
            return values
        return np.asarray(values.argmax(axis=-1), np.min_scalar_type(values.shape[-1]))

    def measure(problem: Problem) -> Callable[[Floats], np.ndarray]:
        rotation = _method(analysis).factors(problem, grid.take(len(grid) - 1)).rotation
        rules = Discriminants.of(problem, rotation, priors)
        return lambda rows: keep(rules.scores(problem.transform(rows)[0], counts))

    return Examiner(analysis.model, grid, measure)


def _cross_validate(analysis: Analysis, grid: Grid) -> ClassErrors:
    plans = plans_of(analysis)
    return _errors(analysis, _examiner(analysis, grid).test(plans), len(plans))


def _errors(analysis: Analysis, tested: Measured, n_rounds: int) -> ClassErrors:
    wrong = _assigned(analysis, tested, tested) != observed(analysis)[0][tested.row, None]
    rates, variances, totals = error_rates(analysis, tested.row, wrong, n_rounds)
    priors = given_priors(analysis)
    shares = totals if priors is None else priors * (totals > 0)
    shares = shares / shares.sum()
    return ClassErrors(shares @ rates, np.sqrt(shares**2 @ variances), rates[totals > 0].mean(0))

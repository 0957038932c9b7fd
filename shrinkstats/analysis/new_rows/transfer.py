"""A fit for a second instrument: the best correction, with its intervals and outlier limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import scipy

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.arguments import portable_options
from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.new_rows.assessment import Distances
from shrinkstats.analysis.new_rows.corrections import Standards, Way, corrected
from shrinkstats.analysis.new_rows.distances import DistanceLaws, distance_laws, metric
from shrinkstats.analysis.new_rows.intervals import error_laws
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, ratio
from shrinkstats.errors import DataError, UnavailableError
from shrinkstats.inference.distances import Metric
from shrinkstats.inference.error_laws import ErrorLaw
from shrinkstats.notes import Note
from shrinkstats.problem.threads import one_thread
from shrinkstats.progress import progress_bar, progress_setting

_FOLDS, _QUANTILES = 10, 50
_USUAL_ALPHA, _SURPRISING = 0.05, 0.01


@dataclass(frozen=True, eq=False)
class Correction:
    """How a fit was corrected.

    Attributes
    ----------
    ways, rmse
        What was tried, after no correction at all, and its error on held-out standards, (ways, q).
    is_paired
        Whether errors are differences from the first instrument, and not from reference values.
    notes
        Those of the original fit.
    """

    ways: tuple[Way, ...]
    rmse: Floats
    chosen: int
    n_standards: int
    is_paired: bool
    notes: tuple[Note, ...]


class Transferred(Analysis):
    """The parts that judge a second instrument's rows. Nothing else can be computed for it."""

    @property
    def study(self) -> NoReturn:
        """Never available."""
        raise UnavailableError(
            "This belongs to the calibration rows, which the second instrument did not measure. "
            "Ask the original fit, or measure this one with validate(test). Gaps in new rows must "
            "be filled first."
        )


@part("correction")
def correction(analysis: Analysis) -> Correction:
    """Give the record of an analysis that `transferred` made."""
    raise UnavailableError("This fit has not been adjusted or transferred.")


def notes_of(analysis: Analysis) -> tuple[Note, ...]:
    """Give the notes on a fit's calibration, whether or not it has been corrected since."""
    return (
        correction(analysis).notes if isinstance(analysis, Transferred) else facts(analysis).notes
    )


def transferred(analysis: Analysis, standards: Standards, methods: Sequence[str]) -> Transferred:
    """Correct a fit by whichever of the methods does best on held-out standards."""
    fit, errors = estimate(analysis), error_laws(analysis)
    with progress_setting(analysis.options.progress), one_thread(analysis.is_modest):
        residuals = _held_out(analysis, standards, methods)
        if not residuals:
            raise DataError(
                f"method={methods[0]!r} needs predictors that differ between source and target, "
                "two or more for 'epo'. Use method='bias'."
            )
        untreated = standards.wanted - standards.x @ fit.coefficients[1:] - fit.coefficients[0]
        ways, each = (Way("none"), *residuals), np.array([untreated, *residuals.values()])
        squares = np.average(each**2, axis=1, weights=standards.weights)
        # Each response counts in units of its own error.
        loss = ratio(squares[1:], np.array([np.mean(law.scores**2) for law in errors.laws]))
        best = 1 + int(loss.sum(axis=1).argmin())
        everything = np.ones(len(standards.x), dtype=bool)
        coefficients = corrected(analysis, standards, ways[best].method, everything)[ways[best]]
    predictions = standards.wanted - each[best] + standards.offset[:, None]
    laws = tuple(
        _widened(law, predictions[:, j], each[best, :, j], standards)
        for j, law in enumerate(errors.laws)
    )
    its_metric, its_laws = _distances(analysis, standards)
    is_paired = standards.source is not None
    parts = {
        choice.key: choice(analysis),
        estimate.key: replace(fit, coefficients=coefficients, details={}),
        error_laws.key: replace(errors, laws=laws),
        metric.key: its_metric,
        distance_laws.key: its_laws,
        correction.key: Correction(
            ways, np.sqrt(squares), best, standards.count, is_paired, notes_of(analysis)
        ),
    }
    options = replace(portable_options(analysis.options), context=analysis.options.context)
    return Transferred(None, analysis.recipe, options, analysis.model, parts)


def _held_out(
    analysis: Analysis, standards: Standards, methods: Sequence[str]
) -> dict[Way, Floats]:
    """Give each way's residuals on the standards, from corrections that were made without them."""
    folds, found = standards.units % _FOLDS, dict[Way, Floats]()
    with progress_bar((folds.max() + 1) * len(methods), "Standards") as advance:
        for method in methods:
            for fold in np.unique(folds):
                out = folds == fold
                for way, b in corrected(analysis, standards, method, ~out).items():
                    residuals = found.setdefault(way, np.empty_like(standards.wanted))
                    residuals[out] = standards.wanted[out] - standards.x[out] @ b[1:] - b[0]
                advance(1)
    return found


def _widened(
    law: ErrorLaw, predictions: Floats, residuals: Floats, standards: Standards
) -> ErrorLaw:
    """Add the second instrument's error to the law of the first one's."""
    count = standards.count
    few = scipy.special.stdtrit(count - 1, _USUAL_ALPHA / 2) / scipy.special.ndtri(_USUAL_ALPHA / 2)
    added, unit = few**2 * np.mean(residuals**2), np.mean(law.scores**2)
    if standards.source is None:
        # Errors against reference values include the calibration's own.
        own = unit * np.mean(law.sizes(predictions, standards.weights) ** 2)
        added = max(added - own, added / count)
    return replace(law, added=float(np.sqrt(law.added**2 + ratio(added, np.asarray(unit)))))


def _distances(analysis: Analysis, standards: Standards) -> tuple[Metric, DistanceLaws]:
    """Move the centre to the second instrument's, and allow for what still differs."""
    whole, laws, count = metric(analysis), distance_laws(analysis), standards.count
    center = whole.scaling.center
    if standards.source is None and _look_ordinary(whole, laws, standards):
        return whole, laws
    differences = standards.x - (center if standards.source is None else standards.source)
    differences[:, analysis.recipe.is_indicator] *= standards.source is not None
    shift, sizes = differences.mean(axis=0), np.bincount(standards.units)[standards.units]
    # Each standard is measured from the mean of the others.
    about = (differences - shift) * (len(sizes) / (len(sizes) - sizes))[:, None]
    distances = whole.distances(center + about)
    tails = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    own = np.array([[law.limit(tail) for law in (laws.t2, laws.q)] for tail in tails])
    # A difference adds to a row's own distance; a standard from the calibration lies too near.
    combine = np.maximum if standards.source is None else np.add
    distances = combine(np.nan_to_num(own, posinf=0.0)[:, None], distances).reshape(-1, 2)
    moved = replace(whole.scaling, center=center + shift, size=whole.scaling.size + np.abs(shift))
    return replace(whole, scaling=moved), DistanceLaws.of(distances, count)


def _look_ordinary(whole: Metric, laws: DistanceLaws, standards: Standards) -> bool:
    """Tell whether the fit's own limits flag no more of the standards than chance would."""
    found = Distances.blank(len(standards.x))
    found.values[:] = whole.distances(standards.x)
    found.judge(slice(None), laws, _USUAL_ALPHA)
    flagged = round(float(np.mean(found.kinds > 0)) * standards.count)
    return bool(scipy.special.bdtrc(flagged - 1, standards.count, _USUAL_ALPHA) > _SURPRISING)

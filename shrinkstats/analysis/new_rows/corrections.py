"""The ways to correct a fit's coefficients for a second instrument, learned from standards."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.inference.transfer import differing_directions, piecewise_slopes
from shrinkstats.problem import Blocks, Sample, TrainingSets

_WINDOWS, _MOST_LOCAL, _MOST_DIRECTIONS = (1, 5, 11, 21), 3, 8


class Way(NamedTuple):
    """A method of correction, with its numbers of components and channels if it has them."""

    method: str
    components: int = 0
    window: int = 0


@dataclass(frozen=True, eq=False)
class Standards:
    """Samples measured on the second instrument.

    Attributes
    ----------
    x, offset
        Their design, and their offsets or zeros.
    wanted
        What they should be predicted as, less the offset, (rows, q).
    units
        Numbers from 0, shared by repeated measurements.
    source
        Their design on the first instrument, if they were measured there.
    """

    x: Floats
    offset: Floats
    wanted: Floats
    weights: Floats
    units: Ints
    source: Floats | None = None

    @property
    def count(self) -> int:
        """How many distinct samples there are."""
        return int(self.units.max()) + 1


def corrected(
    analysis: Analysis, standards: Standards, method: str, train: Bools
) -> dict[Way, Floats]:
    """Learn each size of a method from some standards, as coefficients (1 + predictors, q)."""
    x, wanted, weights = standards.x[train], standards.wanted[train], standards.weights[train]
    slopes, shares = estimate(analysis).coefficients[1:], weights / weights.sum()
    if method == "bias":
        found = {Way(method): slopes}
    elif method == "slope":
        centred = (x - shares @ x) @ slopes
        factor = ratio(shares @ (centred * (wanted - shares @ wanted)), shares @ centred**2, 1.0)
        found = {Way(method): slopes * factor}
    else:
        assert standards.source is not None
        learn = _orthogonalised if method == "epo" else _standardised
        found = learn(analysis, standards, standards.source, train)
    return {way: np.vstack([shares @ (wanted - x @ b), b]) for way, b in found.items()}


def _standardised(
    analysis: Analysis, standards: Standards, source: Floats, train: Bools
) -> dict[Way, Floats]:
    slopes, found = estimate(analysis).coefficients[1:], {}
    measured = np.flatnonzero((source != standards.x).any(axis=0) & ~analysis.recipe.is_indicator)
    has_neighbours = np.isfinite(analysis.recipe.axis[measured]).all()
    pair = source[train][:, measured], standards.x[train][:, measured]
    for window in _WINDOWS if has_neighbours else _WINDOWS[:1]:
        if window <= len(measured):
            most = min(_MOST_LOCAL, standards.count - 2)
            for k, some in enumerate(piecewise_slopes(*pair, slopes[measured], window, most), 1):
                found[Way("pds", k, window)] = each = slopes.copy()
                each[measured] = some
    return found


def _orthogonalised(
    analysis: Analysis, standards: Standards, source: Floats, train: Bools
) -> dict[Way, Floats]:
    study, chosen, found = analysis.study, choice(analysis).chosen, dict[Way, Floats]()
    assert isinstance(study, MemoryStudy)
    sample, differences = study.sample, standards.x - source
    most = min(_MOST_DIRECTIONS, standards.count // 2, int(differences.any(axis=0).sum()) - 1)
    directions = differing_directions(differences[train], max(most, 0))
    along = (sample.x - sample.layout.x_shift) @ directions
    for k in range(1, directions.shape[1] + 1):
        x = sample.x - along[:, :k] @ directions[:, :k].T
        # The projection leaves rounding errors of the size of the columns that it began with.
        layout = replace(sample.layout, source_magnitudes=np.abs(sample.x).max(axis=0))
        sets = TrainingSets(Blocks(Sample.of(x, sample.y, sample.row_weights, layout)))
        ((_, coefficients),) = analysis.model.refit(sets, chosen)
        slopes = coefficients[0, 1:]
        found[Way("epo", k)] = slopes - directions[:, :k] @ (directions[:, :k].T @ slopes)
    return found

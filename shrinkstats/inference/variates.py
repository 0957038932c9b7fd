"""The canonical variates of a fit's data, in the design's own units, with the rank tests."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.methods.canonical import Canonical, bartlett_tests
from shrinkstats.problem import Problem


@dataclass(frozen=True, eq=False)
class Variates:
    """Pairs ``(x - x_center) @ x_weights`` and ``(y - y_center) @ y_weights`` of unit variance.

    Each pair is signed so that its largest weight on a standardized response is positive.
    ``statistics``, ``df`` and ``pvalues`` are Bartlett's, for the ranks 0, 1, ...
    """

    correlations: Floats
    x_center: Floats
    y_center: Floats
    x_weights: Floats
    y_weights: Floats
    statistics: Floats
    df: Ints
    pvalues: Floats

    @classmethod
    def of(cls, problem: Problem, canonical: Canonical) -> Self:
        """Describe a problem of one set, with responses of full rank."""
        spectrum, layout = problem.spectrum(), problem.layout
        count = min(int(spectrum.rank[0]), problem.q)
        x_weights = spectrum.basis.expand(ratio(canonical.x_directions, spectrum.d[..., None]))
        y_weights = canonical.y_weights[0, :, :count]
        standardized = y_weights * np.sqrt(problem.syy.T)
        signs = np.sign(standardized[np.abs(standardized).argmax(axis=0), np.arange(count)])
        length = signs * np.sqrt(spectrum.dof[0] * problem.raw.weights[0] / problem.n[0])
        means = problem.moments.regression[0].sum(axis=0)
        return cls(
            canonical.correlations[0, :count],
            layout.x_shift + means[layout.x],
            layout.y_shift + means[layout.y],
            x_weights[0, :, :count] * problem.inverse_scale.T * length,
            y_weights / problem.y_scale.T * length,
            *bartlett_tests(canonical, spectrum),
        )

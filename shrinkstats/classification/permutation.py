"""A discriminant analysis repeated on permuted classes."""

from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.comparison import in_memory
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.resampling import progress_of, resampled_units, shuffles_of
from shrinkstats.arrays import Floats
from shrinkstats.classification.classes import observed
from shrinkstats.classification.plsda import plsda_choice, plsda_errors
from shrinkstats.validation.folds import IN_BLOCKS


def cross_validated_error(analysis: Analysis) -> float:
    """Give a discriminant analysis's held-out error under the priors, at the chosen candidate."""
    return float(plsda_errors(analysis).error[plsda_choice(analysis).index])


def permuted_errors(analysis: Analysis, count: int, seed: int) -> Floats:
    """Tune and cross-validate a discriminant analysis on permuted classes.

    Generated folds are stratified afresh, as the observed classes' were.
    """
    study, design, units = in_memory(analysis), analysis.study.design, resampled_units(analysis)
    options = replace(analysis.options, progress=False, split=study.split)
    generated = options.folds_from == "rules" and study.split not in IN_BLOCKS
    if generated and "groups" not in design.extras:
        kept_together = np.arange(study.n) if study.replicates is None else study.replicates
        design = replace(design, extras=design.extras | {"groups": kept_together})
    shuffles, values = shuffles_of(analysis, units, observed(analysis)[0][:, None], seed), []
    with progress_of(analysis, count, "Permuting") as advance:
        for _ in range(count):
            permuted = replace(design, y=design.y[next(shuffles)])
            again = MemoryStudy(permuted, options, None if generated else study.folds)
            values.append(
                cross_validated_error(Analysis(again, design.recipe, options, analysis.model))
            )
            advance(1)
    return np.array(values)

"""Rows that are unlike all of PLS-DA's classes, by the distances of a factor regression."""

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.distances import distance_laws, metric
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats
from shrinkstats.classification.classes import class_facts
from shrinkstats.classification.plsda import plsda_choice, plsda_rule

_FAR = 10
# The chance that a table of good rows has one that counts as foreign.
_FOREIGN = 1e-3


def as_factors(analysis: Analysis) -> Analysis:
    """Give the analysis the parts of a factor regression, on which outlier distances rest."""
    analysis.parts.setdefault(choice.key, plsda_choice(analysis))
    analysis.parts.setdefault(factor_model.key, plsda_rule(analysis).factors)
    return analysis


def count_foreign(analysis: Analysis, x: Floats) -> int:
    """Count the rows of the design that lie so far out that no sample of this size should."""
    if not knows_outliers(analysis):
        return 0
    # Limits take a cross-validation, so only rows far beyond the training rows' mean get one.
    model, total = plsda_rule(analysis).factors, class_facts(analysis).counts.sum()
    scaled = model.scaled(x)
    scores = scaled @ model.rotation
    t2, q = (scores**2).sum(axis=1), ((scaled - scores @ model.loadings.T) ** 2).sum(axis=1)
    usual_q = max(model.x_squares - (model.loadings**2).sum(), 1e-12 * model.x_squares)
    far = (total * t2 > _FAR * (1 + scores.shape[1])) | (total * q > _FAR * usual_q)
    if not far.any():
        return 0
    pvalues = distance_laws(as_factors(analysis)).pvalues(metric(analysis).distances(x[far]))
    return int(np.count_nonzero(pvalues.min(axis=1) < _FOREIGN / len(x)))


def knows_outliers(analysis: Analysis) -> bool:
    """Tell whether there are limits. A model of format 1 has them only through its rows."""
    return analysis.source is not None or distance_laws.key in analysis.parts

"""What a saved classifier keeps. None of it belongs to a single row or fold."""

from contextlib import suppress
from dataclasses import replace

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows import distances
from shrinkstats.analysis.order import order_notes
from shrinkstats.classification import classes, foreign, plsda, simca
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import Classifier
from shrinkstats.errors import ShrinkstatsError
from shrinkstats.results.view import view_of

_PARTS = (
    classes.class_facts,
    classes.class_nesting_is_quick,
    plsda.plsda_choice,
    plsda.plsda_errors,
    plsda.plsda_rule,
    plsda.plsda_training,
    plsda.plsda_held_out,
    plsda.plsda_nested,
    distances.metric,
    distances.distance_laws,
    simca.class_limits,
    simca.class_model,
)
_KEYS = {order_notes.key, *(part.key for part in _PARTS), *simca.ASSIGNMENT_KEYS.values()}


def saved_analyses(classifier: Classifier) -> list[Analysis]:
    """Compute all that the classifier needs without its rows, and leave out everything else."""
    view = view_of(classifier)
    classifier.summary()
    classifier.confusion("training")
    if view.analysis.options.cv is not False:
        _ = classifier.cv_table, classifier.confusion()
    if isinstance(classifier, PLSDAResult) and foreign.knows_outliers(view.analysis):
        distances.metric(foreign.as_factors(view.analysis))
        # Too few rows for folds leave a fit without limits, and so its copy too.
        with suppress(ShrinkstatsError):
            distances.distance_laws(view.analysis)
    return [
        replace(one, parts={key: part for key, part in one.parts.items() if key in _KEYS})
        for one in view.analyses
    ]

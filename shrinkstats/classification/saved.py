"""What a saved classifier keeps. None of it belongs to a single row or fold."""

from dataclasses import replace

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.classification import classes, plsda, simca
from shrinkstats.classification.result import Classifier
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
    simca.class_limits,
    simca.class_model,
)
_KEYS = {*(part.key for part in _PARTS), *simca.ASSIGNMENT_KEYS.values()}


def saved_analyses(classifier: Classifier) -> list[Analysis]:
    """Compute all that the classifier needs without its rows, and leave out everything else."""
    view = view_of(classifier)
    classifier.summary()
    classifier.confusion("training")
    if view.analysis.options.cv is not False:
        _ = classifier.cv_table, classifier.confusion()
    return [
        replace(one, parts={key: part for key, part in one.parts.items() if key in _KEYS})
        for one in view.analyses
    ]

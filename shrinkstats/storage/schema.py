"""The types that a saved model may hold, by their tags in the file.

Tags and field names are part of the format, so they outlast any renaming of the classes. A new
field needs a default, or older files will not open. A method goes by its name.
"""

from shrinkstats.analysis.arguments import UnsavedFunction, UnsavedSplitter
from shrinkstats.analysis.estimates import Estimate, Facts
from shrinkstats.analysis.figures import NestedScore
from shrinkstats.analysis.new_rows.corrections import Way
from shrinkstats.analysis.new_rows.distances import DistanceLaws
from shrinkstats.analysis.new_rows.intervals import ErrorLaws, FoldErrors
from shrinkstats.analysis.new_rows.transfer import Correction
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.sparse_paths import BestOfEachSize
from shrinkstats.analysis.spectral import Agreement
from shrinkstats.analysis.tuning import Choice, Validation
from shrinkstats.analysis.variates import VariateShrinkage
from shrinkstats.classification import acceptance, classes, plsda, simca
from shrinkstats.classification.class_models import Components
from shrinkstats.cointegration.bootstrap import Bootstrap
from shrinkstats.cointegration.solution import Cointegration
from shrinkstats.decomposition.components import Reconstruction, Variances
from shrinkstats.generalized.scores import Discrimination
from shrinkstats.generalized.working import Laplace
from shrinkstats.inference.distance_laws import HeldOutLaw
from shrinkstats.inference.distances import Metric, Scaling
from shrinkstats.inference.error_laws import ErrorLaw, Width
from shrinkstats.inference.factors import Covariates, FactorModel
from shrinkstats.inference.intervals import HeldOutErrors
from shrinkstats.inference.jackknife import Jackknife
from shrinkstats.inference.linear_spreads import Sandwich
from shrinkstats.inference.residuals import ResidualProducts
from shrinkstats.inference.variates import Variates
from shrinkstats.methods.grid import Grid
from shrinkstats.notes import Note
from shrinkstats.problem import Geometry, Layout
from shrinkstats.validation.crossval import Errors
from shrinkstats.validation.folds import Folds, Round
from shrinkstats.validation.nested import OuterErrors
from shrinkstats.validation.splits import Splits

RECORDS: dict[str, type] = {
    "note": Note,
    # Options and folds
    "options": Options,
    "unsaved_function": UnsavedFunction,
    "unsaved_splitter": UnsavedSplitter,
    "folds": Folds,
    "round": Round,
    "splits": Splits,
    # Regressions
    "choice": Choice,
    "grid": Grid,
    "estimate": Estimate,
    "facts": Facts,
    "validation": Validation,
    "errors": Errors,
    "outer_errors": OuterErrors,
    "laplace": Laplace,
    "discrimination": Discrimination,
    "agreement": Agreement,
    "nested_score": NestedScore,
    "jackknife": Jackknife,
    "sandwich": Sandwich,
    "geometry": Geometry,
    "layout": Layout,
    "factor_model": FactorModel,
    "covariates": Covariates,
    "residual_products": ResidualProducts,
    "variates": Variates,
    "variate_shrinkage": VariateShrinkage,
    "best_of_each_size": BestOfEachSize,
    "cointegration": Cointegration,
    "bootstrap": Bootstrap,
    # Intervals and outliers
    "error_laws": ErrorLaws,
    "error_law": ErrorLaw,
    "width": Width,
    "fold_errors": FoldErrors,
    "held_out_errors": HeldOutErrors,
    "metric": Metric,
    "scaling": Scaling,
    "distance_laws": DistanceLaws,
    "held_out_law": HeldOutLaw,
    "correction": Correction,
    "way": Way,
    # Principal components
    "pca_variances": Variances,
    "pca_reconstruction": Reconstruction,
    # Classifiers
    "class_facts": classes.ClassFacts,
    "confusion": classes.Confusion,
    "class_errors": plsda.ClassErrors,
    "discriminant_rule": plsda.Rule,
    "discriminant_held_out": plsda.HeldOutFit,
    "class_limits": simca.Limits,
    "combined_law": acceptance.CombinedLaw,
    "separate_laws": acceptance.SeparateLaws,
    "class_model": simca.ClassModel,
    "class_components": Components,
    "assignments": simca.Assignments,
}

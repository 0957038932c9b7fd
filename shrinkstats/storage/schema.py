"""The types that a saved model may hold, by their tags in the file.

Tags and field names are part of the format, so they outlast any renaming of the classes. A new
field needs a default, or older files will not open. Results add their own in `results.saving`.
"""

from shrinkstats.analysis import classes, plsda, simca
from shrinkstats.analysis.distances import DistanceLaws
from shrinkstats.analysis.estimates import Estimate, Facts
from shrinkstats.analysis.held_out import FoldFits
from shrinkstats.analysis.intervals import FoldErrors
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.tuning import Choice, Validation
from shrinkstats.inference.class_models import Components
from shrinkstats.inference.cointegration import Cointegration
from shrinkstats.inference.distances import Metric, Scaling
from shrinkstats.inference.factors import FactorModel
from shrinkstats.inference.intervals import HeldOutErrors
from shrinkstats.inference.limits import HeldOutLaw
from shrinkstats.inference.residuals import ResidualProducts
from shrinkstats.inference.variates import Variates
from shrinkstats.methods.classifiers import PLSDA, SIMCA
from shrinkstats.methods.continuum import Continuum
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.lsrr import LSRR
from shrinkstats.methods.pcovr import PCovR
from shrinkstats.methods.pcr import PCR
from shrinkstats.methods.pls import PLS
from shrinkstats.methods.ridge import LeastSquares, Ridge
from shrinkstats.methods.rrr import ReducedRank
from shrinkstats.methods.sparse.lasso import ElasticNet, Lasso
from shrinkstats.methods.sparse.subsets import BestSubset
from shrinkstats.problem import Geometry, Layout
from shrinkstats.storage.arguments import UnsavedFunction, UnsavedSplitter
from shrinkstats.validation.crossval import Errors
from shrinkstats.validation.folds import Folds, Round
from shrinkstats.validation.nested import OuterErrors
from shrinkstats.validation.splits import Splits

RECORDS: dict[str, type] = {
    # Methods
    "ols": LeastSquares,
    "ridge": Ridge,
    "lsrr": LSRR,
    "pcr": PCR,
    "pls": PLS,
    "continuum": Continuum,
    "lasso": Lasso,
    "elastic_net": ElasticNet,
    "best_subset": BestSubset,
    "rrr": ReducedRank,
    "pcovr": PCovR,
    "curds_whey": CurdsWhey,
    "plsda": PLSDA,
    "simca": SIMCA,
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
    "fold_fits": FoldFits,
    "geometry": Geometry,
    "layout": Layout,
    "factor_model": FactorModel,
    "residual_products": ResidualProducts,
    "variates": Variates,
    "cointegration": Cointegration,
    # Intervals and outliers
    "fold_errors": FoldErrors,
    "held_out_errors": HeldOutErrors,
    "metric": Metric,
    "scaling": Scaling,
    "distance_laws": DistanceLaws,
    "held_out_law": HeldOutLaw,
    # Classifiers
    "class_facts": classes.ClassFacts,
    "confusion": classes.Confusion,
    "class_errors": plsda.ClassErrors,
    "discriminant_rule": plsda.Rule,
    "discriminant_held_out": plsda.HeldOutFit,
    "class_limits": simca.Limits,
    "class_model": simca.ClassModel,
    "class_components": Components,
    "assignments": simca.Assignments,
}

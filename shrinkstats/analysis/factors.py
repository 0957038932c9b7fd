"""The parts of a method with latent factors."""

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import choice, extended_errors, validation
from shrinkstats.inference.factors import FactorModel
from shrinkstats.methods.base import FactorMethod
from shrinkstats.validation.crossval import Errors


@part("factor_model")
def factor_model(analysis: Analysis) -> FactorModel:
    """Describe the chosen candidate's latent factors."""
    method, chosen = analysis.method, choice(analysis).chosen
    assert isinstance(method, FactorMethod)
    return analysis.solve(lambda problem: FactorModel.of(problem, method.factors(problem, chosen)))


@part("errors_by_factor")
def errors_by_factor(analysis: Analysis) -> Errors:
    """Cross-validate the models with the first 1, 2, ... of the fit's factors."""
    method, tuned = analysis.method, choice(analysis)
    assert isinstance(method, FactorMethod)
    wanted = method.leading(tuned.chosen, factor_model(analysis).rotation.shape[1])
    return extended_errors(analysis, tuned.grid, validation(analysis).errors, wanted)

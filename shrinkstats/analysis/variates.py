"""The parts that describe several responses by their canonical variates."""

from dataclasses import dataclass

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats
from shrinkstats.inference.variates import Variates
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.rrr import checked_canonical
from shrinkstats.problem import Problem


@dataclass(frozen=True, eq=False)
class VariateShrinkage:
    """The canonical correlations of the responses with their fit, and what each pair keeps."""

    correlations: Floats
    factors: Floats


@part("canonical_variates")
def canonical_variates(analysis: Analysis) -> Variates:
    """Analyse the responses against all the predictors."""
    purpose = "Canonical analysis"
    return analysis.solve(lambda problem: Variates.of(problem, checked_canonical(problem, purpose)))


@part("variate_shrinkage")
def variate_shrinkage(analysis: Analysis) -> VariateShrinkage:
    """Find what curds and whey did to each canonical variate."""
    method, chosen = analysis.method, choice(analysis).chosen
    assert isinstance(method, CurdsWhey)

    def work(problem: Problem) -> VariateShrinkage:
        _, canonical, factors = method.variates(problem, chosen)
        return VariateShrinkage(canonical.correlations[0], factors[0, 0])

    return analysis.solve(work)

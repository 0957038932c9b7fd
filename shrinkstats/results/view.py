"""A regression's numbers without their labels: what summaries, plots, reports and files read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, Part
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.figures import nested_score
from shrinkstats.analysis.search import was_searched_for
from shrinkstats.analysis.selection import open_units, selected_names
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.summary import Table
from shrinkstats.errors import LimitError, OptionError, suggestion
from shrinkstats.formula.hypotheses import short_names
from shrinkstats.notes import Note, note
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty

_LARGEST_COVARIANCE = 20_000

# A response: its analysis, and its column there.
Place = tuple[Analysis, int]
# Labelled values, for one side of a summary's header.
Entries = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class View:
    """Some responses of a fit. A number or a coefficient is that of the first of them.

    A family of results subclasses it, and overrides the members from `uncertainty` on.

    Attributes
    ----------
    parts
        What a saved model of the family keeps, besides the parts of every regression.
    """

    places: dict[str, Place]

    parts: ClassVar[tuple[Part[Any], ...]] = ()

    @classmethod
    def of(cls, analyses: Sequence[Analysis], only: str | None = None) -> Self:
        """View all the responses of some analyses, or only one."""
        return cls(
            {
                name: (analysis, column)
                for analysis in analyses
                for column, name in enumerate(analysis.response_names)
                if only in (None, name)
            }
        )

    def each(self) -> list[Self]:
        """View the responses one by one."""
        return [type(self)({name: place}) for name, place in self.places.items()]

    @property
    def title(self) -> str:
        """The name of the method, to head a summary."""
        return self.analysis.method.title

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""
        return list(self.places)

    @property
    def only(self) -> str | None:
        """The name of the response, unless there are several."""
        return self.responses[0] if len(self.places) == 1 else None

    @property
    def analyses(self) -> list[Analysis]:
        """The distinct analyses of the responses."""
        return list(dict.fromkeys(analysis for analysis, _ in self.places.values()))

    @property
    def analysis(self) -> Analysis:
        """The response's analysis."""
        return next(iter(self.places.values()))[0]

    @property
    def column(self) -> int:
        """The response's place among those of its analysis."""
        return next(iter(self.places.values()))[1]

    @property
    def coefficients(self) -> Floats:
        """The intercept, zero if there is none, and the slopes."""
        return estimate(self.analysis).coefficients[:, self.column]

    @property
    def positions(self) -> Ints:
        """Where ``params`` lie among the `coefficients`."""
        recipe = self.analysis.recipe
        return np.arange(int(not recipe.intercept), recipe.n_columns + 1)

    def labels(self) -> pd.Index:
        """Name the coefficients at `positions`."""
        recipe = self.analysis.recipe
        return recipe.names.insert(0, "Intercept") if recipe.intercept else recipe.names.copy()

    def named(self, terms: Any) -> Ints:
        """Find coefficients by their labels, their terms' names or their wavelengths."""
        recipe, labels, found = self.analysis.recipe, self.labels(), []
        of_column = np.array(recipe.term_names, dtype=object)[recipe.term_of_column]
        for term in terms if pd.api.types.is_list_like(terms) else [terms]:
            positions = self.positions[labels == str(term)]
            if not len(positions):
                among = recipe.axis if isinstance(term, Real) else of_column
                positions = 1 + np.flatnonzero(among == term)
            if not len(positions):
                positions = self.positions[[str(term) in short_names(label) for label in labels]]
            if not len(positions):
                hint = suggestion(str(term), [*labels, *recipe.term_names])
                raise OptionError(f"The fit has no term {term!r}.{hint}")
            found += positions.tolist()
        return np.array(list(dict.fromkeys(found)), dtype=int)

    def square(self, compute: Callable[[Ints], Floats]) -> pd.DataFrame:
        """Label a matrix with a row and a column for each coefficient, if there is room for it."""
        if len(self.positions) > _LARGEST_COVARIANCE:
            raise LimitError(
                f"A covariance matrix of {len(self.positions):,} coefficients is above the limit "
                f"of {_LARGEST_COVARIANCE:,}. Use bse or conf_int()."
            )
        return pd.DataFrame(compute(self.positions), self.labels(), self.labels())

    @property
    def df_resid(self) -> float:
        """The rows less the effective degrees of freedom and the intercept."""
        analysis = self.analysis
        left = facts(analysis).n - analysis.recipe.intercept - degrees_of_freedom(analysis)
        return 0.0 if abs(left) < 1e-8 else left

    @property
    def ssr(self) -> float:
        """The weighted residual sum of squares."""
        return float(facts(self.analysis).rss[self.column])

    @property
    def tss(self) -> float:
        """The total sum of squares, centred if there is an intercept."""
        return float(facts(self.analysis).tss[self.column])

    @property
    def rsquared(self) -> float:
        """In-sample R²."""
        return 1.0 - self.ssr / self.tss

    @property
    def rsquared_adj(self) -> float:
        """R² adjusted for the effective degrees of freedom."""
        total_df = facts(self.analysis).n - self.analysis.recipe.intercept
        return 1.0 - per_df((1.0 - self.rsquared) * total_df, self.df_resid)

    @property
    def llf(self) -> float:
        """The Gaussian log-likelihood."""
        if self.ssr == 0:
            return np.inf
        sums = facts(self.analysis)
        return float(sums.log_weight - sums.n * (np.log(2 * np.pi * self.ssr / sums.n) + 1)) / 2

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return -2 * self.llf + 2 * (facts(self.analysis).n - self.df_resid)

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        n = facts(self.analysis).n
        return float(-2 * self.llf + np.log(n) * (n - self.df_resid))

    @property
    def rsquared_cv(self) -> float:
        """Q² at the chosen candidate."""
        errors = validation(self.analysis).errors
        return float(errors.rsquared[choice(self.analysis).index, self.column])

    @property
    def rmse_cv(self) -> float:
        """The root mean squared error of the held-out predictions."""
        errors = validation(self.analysis).errors
        return float(np.sqrt(errors.mse[choice(self.analysis).index, self.column]))

    @property
    def rsquared_nested(self) -> float:
        """Q² with the tuning repeated in each outer fold."""
        if choice(self.analysis).rule is None and not was_searched_for(self.analysis):
            return self.rsquared_cv
        return float(nested_score(self.analysis).rsquared[self.column])

    @property
    def rsquared_nested_se(self) -> float:
        """The standard error of `rsquared_nested`."""
        return float(nested_score(self.analysis).se[self.column])

    def slopes_to_show(self) -> Ints:
        """Give the positions of the slopes that tables and plots may show."""
        recipe = self.analysis.recipe
        if self.analysis.method.selects:
            return 1 + np.flatnonzero((self.coefficients[1:] != 0) | recipe.unpenalized)
        return np.arange(1, recipe.n_columns + 1)

    def uncertainty(self) -> Uncertainty:
        """Say what is known of the coefficients' errors."""
        selects = self.analysis.method.selects
        return no_uncertainty(note("no_errors_after_selection" if selects else "no_errors"))

    def tests(self, which: Ints) -> tuple[Floats, Floats]:
        """Give some coefficients' t statistics and p-values; NaN where no test is valid."""
        return np.full(len(which), np.nan), np.full(len(which), np.nan)

    def overall_test(self) -> tuple[float, float]:
        """Give the F statistic and its p-value; NaN where no test is valid."""
        return np.nan, np.nan

    def header(self) -> tuple[Entries, Entries]:
        """Give further entries for the left and the right of the summary's header."""
        if not self.analysis.method.selects:
            return [], []
        n_selected = len(selected_names(self.analysis, self.coefficients[1:]))
        n_open = len(open_units(self.analysis))
        return [("Selected", f"{n_selected} of {n_open} ({n_open - n_selected} left out)")], []

    def columns(self, which: Ints) -> dict[str, list[str]]:
        """Give further formatted columns of the summary for these coefficients."""
        return {}

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Give further tables and notes. Responses that were fitted jointly share them."""
        return [], []


def per_df(amount: float, df: float) -> float:
    """Divide by degrees of freedom; NaN if there are none."""
    return amount / df if df > 0 else np.nan


def view_of(result: Any) -> View:
    """Open a regression or a classifier to the code that summarizes, draws and saves it."""
    view: View = result._view  # noqa: SLF001
    return view

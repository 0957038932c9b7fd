"""The result of principal component analysis."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, Part, analyses_of
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.distances import distance_laws, metric
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.refitting import study_again
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats
from shrinkstats.decomposition import components
from shrinkstats.decomposition.components import pca_reconstruction, pca_variances
from shrinkstats.display.console import printable
from shrinkstats.display.notebook import html_view
from shrinkstats.display.numbers import format_column, format_fixed
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError, ShrinkstatsError
from shrinkstats.formula import NewRows
from shrinkstats.notes import find, note, sentences
from shrinkstats.results import outlets, outliers, prediction
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.header import describe_predictors
from shrinkstats.results.view import View, view_of

_SHOWN_BEYOND = 2


class PCAResult:
    """The result of `pca`. Scores, loadings and variances are those of R's ``prcomp``."""

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        (self._analysis,) = analyses
        self._view = View({"": (self._analysis, 0)})

    @property
    def formula(self) -> str:
        """The formula."""
        return self._analysis.recipe.formula

    @property
    def nobs(self) -> float:
        """The number of rows used."""
        return float(pca_variances(self._analysis).n)

    @property
    def ncomp(self) -> int:
        """The number of components."""
        return components.count_of(self._analysis)

    @property
    def tuning(self) -> dict[str, int]:
        """The tuning parameters of this fit."""
        return {"ncomp": self.ncomp}

    @property
    def scores(self) -> pd.DataFrame:
        """The components' values at the rows used. They are uncorrelated."""
        return self.transform()

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Give the scores of new rows. An incomplete row gets NaN.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> meats = ss.datasets.tecator()
        >>> ss.pca("~ cols(850, 1050)", meats[5:], ncomp=3).transform(meats[:5]).shape
        (5, 3)
        """
        rows, unit = self._rows(new), pca_variances(self._analysis).unit
        return _by_component(factor_model(self._analysis).scores(rows.x) * unit, rows.index)

    @property
    def loadings(self) -> pd.DataFrame:
        """The components' directions, of unit length, each with its largest entry positive."""
        return _by_component(factor_model(self._analysis).weights, self._analysis.recipe.names)

    @property
    def variances(self) -> pd.Series:
        """The variances of all the components that the data hold, kept or not."""
        values = pca_variances(self._analysis).variances
        return pd.Series(values, factor_labels(len(values)), name="variance", copy=True)

    @property
    def components(self) -> pd.DataFrame:
        """A row for each component that was kept.

        ``sd`` and ``variance`` are its scores', ``r2x`` its share of the total variance, and
        ``r2x_cum`` the share so far. ``q2`` is the share that the components so far predict in
        held-out rows, each cell from the rest of its row; NaN with ``cv=False``.
        """
        validated = self._analysis.options.cv is not False and self.ncomp
        q2 = 1 - components.by_component(self._analysis) if validated else np.nan
        return self._spread()[: self.ncomp].assign(q2=q2)

    @property
    def cv_table(self) -> pd.DataFrame:
        """A row a candidate: its held-out ``error`` with ``se``, and ``q2`` = 1 - error."""
        found, grid = pca_reconstruction(self._analysis), choice(self._analysis).grid
        return pd.DataFrame(
            grid.shown | {"error": found.error, "se": found.se, "q2": 1 - found.error}
        )

    def outliers(
        self, new: Any = None, alpha: float = 0.05, *, missing: Literal["nan", "raise"] = "nan"
    ) -> pd.DataFrame:
        """Measure how unusual rows are along the components (T²) and off them (Q).

        Parameters
        ----------
        new
            A table. By default the rows used, each judged by the fit that left it out.
        alpha
            The share of good rows to flag. Each distance gets half.
        missing
            Whether an incomplete row gets NaN or an error.

        Returns
        -------
        DataFrame
            ``t2`` and ``q``, each with ``_limit`` and ``_pvalue``, and ``outlier``: ``"none"``,
            ``"within"``, ``"orthogonal"`` or ``"both"``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.pca("tox ~ .", data, ncomp=2).outliers(data[:1].assign(Cu=1e4))["outlier"].tolist()
        ['both']
        """
        if missing not in ("nan", "raise"):
            raise OptionError(f"missing must be 'nan' or 'raise' for pca, not {missing!r}.")
        frame = outliers.of_predictors(self._analysis, new, alpha, missing)
        frame[["q", "q_limit"]] *= pca_variances(self._analysis).unit ** 2
        return frame

    def contributions(self, row: Any) -> pd.DataFrame:
        """Share ``t2`` and ``q`` among the columns, for a new row or the label of one used.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.pca("tox ~ .", data, ncomp=2).contributions(data[:1].assign(Cu=1e4))["q"].idxmax()
        'Cu'
        """
        shares = outliers.contributions(self._analysis, row, "raise")
        return shares.assign(q=shares["q"] * pca_variances(self._analysis).unit ** 2)

    def refit(
        self, drop: Any = None, *, formula: Any = None, data: Any = None, **options: Any
    ) -> Self:
        """Repeat the analysis without the rows ``drop``, or with other terms, data or options.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.pca("tox ~ .", data).refit(drop=data.index[0], ncomp=2).scores.shape
        (18, 2)
        """
        old, method = self._analysis, self._analysis.method
        if "ncomp" in options:
            method = method.at({}, {"ncomp": options.pop("ncomp")})
        study = study_again(
            old, drop, formula, data, Options.of(vars(old.options) | options, ["ncomp"]), options
        )
        return type(self)(list(map(components.fit, analyses_of(study, method))))

    def summary(self, title: str | None = None) -> Summary:
        """Summarize the variance that each component explains, in sample and held out."""
        analysis, facts, count = self._analysis, pca_variances(self._analysis), self.ncomp
        is_tuned, kept = choice(analysis).rule is not None, self.components
        left = [
            (
                "Observations",
                f"{facts.n}" + f" ({facts.n_dropped} dropped)" * (facts.n_dropped > 0),
            ),
            ("Columns", describe_predictors(analysis)),
            ("ncomp", f"{count}" + " (reconstruction)" * is_tuned),
        ]
        right = [("Variance explained, in-sample", format_fixed(kept["r2x"].sum(), 4))]
        table, notes = self._spread()[: count + _SHOWN_BEYOND], []
        cells = {"sd": format_column(table["sd"])}
        shares = {"share": table["r2x"], "cumulative": table["r2x_cum"]}
        if analysis.options.cv is not False:
            left.append(("Folds", facts.folds))
            q2 = kept["q2"].combine_first(self.cv_table.set_index("ncomp")["q2"])
            right.append(("Variance predicted, held out (Q²)", format_fixed(q2.get(count, 0.0), 4)))
            shares["Q²"] = q2.reindex(table.index)
            notes.append(note("cell_prediction"))
            if find(facts.notes, "filled"):
                notes.append(note("filled_cells_predicted"))
        cells |= {name: [format_fixed(v, 4) for v in values] for name, values in shares.items()}
        names = [f"{number}" + " (not kept)" * (number > count) for number in table.index]
        rows = [list(row) for row in zip(names, *cells.values(), strict=True)]
        if (asked := int(choice(analysis).chosen["ncomp"][0])) > count:
            notes.append(note("factors_run_out", found=count, asked=asked))
        if is_tuned and not count:
            notes.append(note("no_shared_variance"))
        title = title or f"{analysis.method.title}: {self.formula}"
        tables = [Table(["Component", *cells], rows)]
        return Summary(title, left, right, tables, sentences([*notes, *facts.notes]))

    @property
    def plot(self) -> "outlets.PCAPlots":
        """The plots: ``fit.plot()`` is an overview."""
        gallery: outlets.PCAPlots = outlets.plots(self)
        return gallery

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: summary, figures, methods, and how to repeat it."""
        outlets.report(self, path)

    def save(self, path: str | PathLike[str], *, data: bool = False) -> None:
        """Save the model for `shrinkstats.load`, with its training rows only if ``data``."""
        outlets.save(self, path, data)

    def __repr__(self) -> str:
        share = self._spread()["r2x"][: self.ncomp].sum()
        return printable(
            f"{self._analysis.method.title}: {self.formula:.50}\n"
            f"  {self.nobs:.0f} rows; columns: {describe_predictors(self._analysis)}\n"
            f"  ncomp {self.ncomp}, with {share:.1%} of the variance"
        )

    def _repr_html_(self) -> str:
        return html_view(repr(self))

    def _rows(self, new: Any) -> NewRows:
        return prediction.rows_of(self._analysis, new, "nan")

    def _spread(self) -> pd.DataFrame:
        variance = self.variances
        share = variance / variance.sum()
        columns = {"sd": variance**0.5, "variance": variance, "r2x": share}
        return pd.DataFrame(columns | {"r2x_cum": share.cumsum()})


def saved_components(result: PCAResult) -> Analysis:
    """Give the analysis with all that it needs without its rows, and nothing of a single row."""
    analysis = view_of(result).analysis
    wanted: list[Part[Any]] = [choice, factor_model, pca_variances, metric, distance_laws]
    if analysis.options.cv is not False:
        wanted += [pca_reconstruction, components.by_component]
    parts = {}
    for part in wanted:
        # What this fit cannot give, such as limits from too few rows, its copy cannot either.
        with suppress(ShrinkstatsError):
            parts[part.key] = part(analysis)
    return replace(analysis, parts=parts)


def _by_component(values: Floats, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, index.copy(), factor_labels(values.shape[1]), copy=True)

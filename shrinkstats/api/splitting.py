"""Split a table into rows to calibrate on and rows to test on."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
import pandas as pd

from shrinkstats.analysis.folding import codes_of
from shrinkstats.analysis.memory_study import independent_units
from shrinkstats.analysis.options import Options
from shrinkstats.api.fitting import study_of
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import DataError, LimitError, OptionError
from shrinkstats.formula import Design, as_frame
from shrinkstats.formula.axis import spectrum_of
from shrinkstats.formula.expressions import columns_read
from shrinkstats.formula.response_rows import known_rows
from shrinkstats.formula.syntax import parse
from shrinkstats.validation.sampling import Sampling, set_aside

# Multiplications; about a minute's worth.
_MOST_WORK = 1e11


def split(
    formula: str,
    data: Any,
    test: float = 0.25,
    method: Sampling = "kennard_stone",
    *,
    groups: Any = None,
    standardize: bool | None = None,
    seed: int = 0,
    context: Mapping[str, Any] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table into a training set and a test set.

    Parameters
    ----------
    formula : str
        Distances are measured between its predictors, after any pretreatment. The left side is
        optional; if it holds classes, each class is split in the same shares.
    data : table
        Rows that lack a predictor, or every response, go to the training set.
    test : float or int, default 0.25
        The share of the usable rows to test on, or their number.
    method : {"kennard_stone", "duplex", "random"}, default "kennard_stone"
        Kennard-Stone trains on the rows that span the data, so the test rows lie among them and
        are easier than new ones. Duplex makes both sets span the data.
    groups : str, array or False, optional
        Rows with the same label stay together, at their mean. By default, evident replicates do.
    standardize : bool, optional
        Whether to divide the columns by their standard deviations. By default, unless they are
        a spectrum.
    seed : int, default 0
        Seeds the random method.
    context : mapping, optional
        Your own functions and values for the formula.

    Returns
    -------
    train, test : DataFrame
        Each with all the columns, and its rows in the table's order.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> train, test = ss.split("fat ~ snv(cols(850, 1050))", ss.datasets.tecator(), test=50)
    >>> len(train), len(test)
    (165, 50)
    """
    if method not in get_args(Sampling):
        listed = ", ".join(map(repr, get_args(Sampling)))
        raise OptionError(f"method must be one of {listed}, not {method!r}.")
    if not isinstance(standardize, bool | None):
        raise OptionError(f"standardize must be True or False here, not {standardize!r}.")
    frame, options = (
        as_frame(data),
        Options.of({"groups": groups, "seed": seed, "context": context}),
    )
    design, strata = _with_responses(
        study_of(formula, frame, options, one_hot=True, response="none").design
    )
    units, wanted = independent_units(design, options), _count(test, len(design.x))
    sizes, first = np.bincount(units), np.unique(units, return_index=True)[1]
    points = _points(design, units, standardize, method)

    chosen, kinds = np.zeros(len(sizes), dtype=bool), strata[first]
    random, seen = np.random.default_rng(seed), 0
    for members in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        seen += sizes[members].sum()
        due = max(round(wanted * seen / len(units)) - sizes[chosen].sum(), 0)
        chosen[members] = set_aside(points[members], sizes[members], due, method, random)
    if not chosen.any():
        raise DataError("There are too few groups, or rows of each class, to set any aside.")
    is_test = np.isin(np.arange(len(frame)), design.positions[chosen[units]])
    if design.builder is not None and "groups" in design.extras:
        # An incomplete row follows the rest of its group.
        labels = codes_of(design.builder.extras["groups"])
        is_test = np.isin(labels, labels[is_test])
    return frame[~is_test].copy(), frame[is_test].copy()


def _with_responses(design: Design) -> tuple[Design, Ints]:
    """Keep the rows with any response, put in those as evidence of replicates, and give classes."""
    assert design.builder is not None
    builder = replace(design.builder, response="numeric")
    if not parse(builder.formula).left:
        return replace(design, y=np.arange(len(design.x))[:, None] * 1.0), np.zeros(
            len(design.x), int
        )
    responses = builder.bind()[1]
    design = design.take(known_rows(builder.table, responses).sum(axis=0)[design.positions] > 0)
    cells = design.table.iloc[:, columns_read(responses)]
    if all(dtype.kind in "fiu" for dtype in cells.dtypes):
        y = cells.to_numpy(np.float64, na_value=0.0)
        return replace(design, y=y), np.zeros(len(y), int)
    classes = codes_of(cells.iloc[:, 0])
    return replace(design, y=classes[:, None] * 1.0), classes


def _count(test: Any, n: int) -> int:
    is_share = isinstance(test, Real) and 0 < float(test) < 1
    count = max(round(test * n), 1) if is_share else test
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 < int(count) < n:
        raise OptionError(
            f"test must be a share between 0 and 1, or a whole number of rows, that leaves some of "
            f"the {n} usable rows on each side; not {test!r}."
        )
    return int(count)


def _points(design: Design, units: Ints, standardize: bool | None, method: Sampling) -> Floats:
    """Give each unit's mean, on the scale on which distances are measured."""
    x, n = design.x, int(units.max()) + 1
    if method == "random":
        return np.zeros((n, 0))
    if not x.shape[1]:
        raise OptionError(f"{method} needs predictors in the formula; or use method='random'.")
    if n * n * (min(n, x.shape[1]) + 5) > _MOST_WORK:
        raise LimitError(
            f"{method} measures every pair of the {n:,} rows, which would take minutes. With so "
            "many rows, method='random' serves as well."
        )
    x = x - x.mean(axis=0)
    if spectrum_of(design.recipe.axis) is None if standardize is None else standardize:
        x = ratio(x, np.where(np.ptp(design.x, axis=0) > 0, x.std(axis=0), 0.0))
    return x if n == len(x) else pd.DataFrame(x).groupby(units).mean().to_numpy()

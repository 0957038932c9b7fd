"""Fits side by side."""

from collections import Counter
from collections.abc import Mapping, Sequence

from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.display.summary import Summary
from shrinkstats.errors import OptionError
from shrinkstats.results.base import Result
from shrinkstats.results.side_by_side import side_by_side
from shrinkstats.results.summaries import MOST_TERMS
from shrinkstats.results.view import view_of


def table(
    *fits: Result | Sequence[Result] | Mapping[str, Result],
    alpha: float = 0.05,
    terms: str | Sequence[str] | None = None,
    max_terms: int | None = MOST_TERMS,
    title: str | None = None,
) -> Summary:
    """Set the coefficients of several regressions side by side, for a paper.

    Each column says what kind its intervals are, above the three R² and the tuning.

    Parameters
    ----------
    *fits : Result, or a list or dict of them
        A dict's keys head the columns. A fit of several responses gets a column for each.
    alpha : float, default 0.05
        One less the intervals' level.
    terms : str or list of str, optional
        The coefficients to show, by their labels or their terms.
    max_terms : int or None, default 20
        Otherwise, how many of each fit's largest to show. Selected terms are always shown.
    title : str, optional
        The table's heading.

    Returns
    -------
    Summary
        Prints as text; has ``as_html``, ``as_latex``, ``as_markdown`` and ``as_csv``.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> fits = [method("tox ~ pH + Cu + Zn", data) for method in (ss.ols, ss.ridge, ss.lasso)]
    >>> ss.table(*fits).tables[0].header
    ['', 'ols', 'ridge', 'lasso']
    """
    check_alpha(alpha)
    if max_terms is not None:
        whole_number("max_terms", max_terms, least=0)
    columns = []
    for label, fit in _labelled(fits):
        if not isinstance(fit, Result):
            raise OptionError(f"table takes fitted regressions, not a {type(fit).__name__}.")
        label = view_of(fit).analysis.method.name if label is None else str(label)
        several = len(fit.responses) > 1
        columns += [(label + f": {one.only}" * several, one) for one in view_of(fit).each()]
    if not columns:
        raise OptionError("table needs at least one fitted regression.")
    counts = Counter(label for label, _ in columns)
    views = {
        f"({number}) " * (max(counts.values()) > 1) + label: one
        for number, (label, one) in enumerate(columns, start=1)
    }
    return side_by_side(views, alpha, terms, max_terms, title)


def _labelled(given: Sequence[object]) -> list[tuple[object, object]]:
    pairs: list[tuple[object, object]] = []
    for each in given:
        if isinstance(each, Mapping):
            pairs += each.items()
        else:
            pairs += [(None, fit) for fit in (each if isinstance(each, list | tuple) else [each])]
    return pairs

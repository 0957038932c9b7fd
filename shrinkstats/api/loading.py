"""Opening and saving models, of the kinds that the catalogue lists."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from shrinkstats.api.catalogue import KINDS
from shrinkstats.formula.build import check_context


def load(path: str | PathLike[str], *, context: Mapping[str, Any] | None = None) -> Any:
    """Open a model that ``fit.save`` wrote, with this release or an earlier one.

    No code is run from the file.

    Parameters
    ----------
    path : str or path
        The file.
    context : mapping, optional
        Your own functions, which are never saved: those in the formula, by name, and to fit
        `lsrr` again, its ``"criterion"``.

    Returns
    -------
    Result
        Of the class that was saved. It predicts, flags outliers and prints its summary. What
        needs the training rows works only if it was saved with ``data=True``.

    Raises
    ------
    ModelFileError
        If the file is damaged, too large, not a model, or in a newer format.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()
    >>> fit = ss.ridge("tox ~ pH + Cu + Zn", data)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "tox.model"))
    ...     loaded = ss.load(pathlib.Path(folder, "tox.model"))
    >>> loaded.predict(data).equals(fit.predict(data))
    True
    """
    from shrinkstats.storage import saving

    check_context(context)
    return saving.load(path, context or {}, KINDS)


def save(result: Any, path: str | PathLike[str], data: bool) -> None:
    """Write a result for `load`."""
    from shrinkstats.storage import saving

    saving.save(result, path, data, KINDS)

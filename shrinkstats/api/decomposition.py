"""Principal component analysis."""

from typing import Any, Unpack

from shrinkstats.analysis.analysis import analyses_of, check_options
from shrinkstats.analysis.options import Options, SharedOptions
from shrinkstats.api.fitting import study_of
from shrinkstats.api.signature import shared_options
from shrinkstats.dask import is_dask
from shrinkstats.decomposition import components
from shrinkstats.decomposition.components import PCA
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.errors import DataError
from shrinkstats.methods.grid import Tunable


@shared_options
def pca(
    formula: str, data: Any, *, ncomp: Tunable = None, **options: Unpack[SharedOptions]
) -> PCAResult:
    """Find the directions in which the rows vary most, and the rows that do not fit in.

    The formula needs no left side. Columns that are named there are only kept out of ``.``.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of components, or its candidates. Left out, it is the fewest that predict the
        cells of held-out rows, each from the rest of its row, all but as well as any number does.
    {options}

    Returns
    -------
    PCAResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> fit = ss.pca("~ cols(850, 1050)", ss.datasets.tecator(), standardize=False)
    >>> fit.ncomp, fit.components["r2x"].round(3).tolist()
    (4, [0.987, 0.009, 0.003, 0.001])
    """
    method, settings = PCA(ncomp), Options.of(options, ["ncomp"])
    check_options(method, settings)
    if is_dask(data):
        raise DataError(
            "pca judges single held-out rows, so it needs them in memory. Pass data.compute(), or "
            "a part such as data.sample(frac=0.01).compute()."
        )
    study = study_of(formula, data, settings, one_hot=True, response="none")
    return PCAResult(list(map(components.fit, analyses_of(study, method))))

"""Fits on a Dask frame. Dask itself is imported only when such a frame arrives.

``survey`` finds the levels and moments that fix the design, ``dealing`` gives each row its fold,
``fold_factors`` reduces each fold to a small factor, and ``study`` runs those passes.
"""

from shrinkstats.dask.study import dask_study
from shrinkstats.formula.tables import is_dask

__all__ = ["dask_study", "is_dask"]

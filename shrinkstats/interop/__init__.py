"""Fits on a Dask frame. Dask itself is imported only when such a frame arrives.

``survey`` finds the levels and moments that fix the design, ``dealing`` gives each row its fold,
``summaries`` reduces each fold to a small factor, and ``study`` runs those passes.
"""

from shrinkstats.formula.tables import is_dask
from shrinkstats.interop.study import dask_study

__all__ = ["dask_study", "is_dask"]

"""Condense a training set into as many rows as its rank, by a pivoted Cholesky factor."""

from typing import NamedTuple

import numpy as np
import scipy

from shrinkstats.arrays import Floats
from shrinkstats.problem.precision import RESIDUAL_LIMIT, SQUARED_CONDITION_LIMIT, SQUARED_NOISE


class Triangle(NamedTuple):
    """Independent ``rows`` with X's cross-products, Y in them, and its squares outside them."""

    rows: Floats
    z: Floats
    rss: Floats


def triangle_of(gram: Floats, sxy: Floats, syy: Floats, dof: float) -> Triangle | None:
    """Factor X'X, or give None if the rank or the residuals are in any doubt."""
    trace = np.trace(gram)
    upper, order, rank, _ = scipy.linalg.lapack.dpstrf(gram.T, tol=SQUARED_NOISE * trace)
    if not 0 < rank < dof or upper[rank - 1, rank - 1] ** 2 < trace / SQUARED_CONDITION_LIMIT:
        return None
    upper, order = np.triu(upper[:rank]), order - 1
    z = scipy.linalg.solve_triangular(upper[:, :rank], sxy[order[:rank]], trans="T")
    rss = syy - (z**2).sum(axis=0)
    is_sure = (rss >= RESIDUAL_LIMIT * syy).all()
    return Triangle(upper[:, np.argsort(order)], z, rss) if is_sure else None

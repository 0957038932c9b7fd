"""Pool the inner folds of nested validation, for each outer fold."""

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.validation.splits import Pairs


def pool_inner(
    pairs: Pairs, served: Floats, block_weights: Floats, n_splits: int
) -> tuple[Floats, Floats, Bools]:
    """Give each outer split's mean losses and their standard errors, and whether it has any.

    ``served`` (pairs, 2, candidates) are the summed losses that each pair gives its two splits.
    """
    # Entry [k, j] is inner fold j of outer fold k.
    losses = np.zeros((n_splits, n_splits, served.shape[-1]))
    weights = np.zeros((n_splits, n_splits, 1))
    losses[pairs.outer, pairs.outer[:, ::-1]] = served
    weights[pairs.outer, pairs.outer[:, ::-1]] = pairs.serves @ block_weights[pairs.left_out, None]
    total = weights.sum(axis=1)
    mean = ratio(losses.sum(axis=1), total)
    spread = ratio(ratio(losses**2, weights).sum(axis=1), total) - mean**2
    se = np.sqrt(spread.clip(min=0) / np.maximum(np.count_nonzero(weights, axis=1) - 1, 1))
    return mean, se, total[:, 0] > 0

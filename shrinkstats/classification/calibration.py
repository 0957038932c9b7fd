"""Correct discriminant scores by what held-out rows show: their sureness, and their bias.

Factors are fitted to separate the training rows, so on wide data the scores are far too sure. They
fit a rare class most closely of all, so that its new members fall short of it.
"""

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio

_SOFTEST = 1e-12


def centring_shifts(scores: Floats, classes: Ints, weights: Floats, priors: Floats) -> Floats:
    """Find the shifts that put each boundary midway between its classes' held-out means.

    The scores are (entries, candidates, classes), and the shifts (candidates, classes). With over
    two classes that is a least squares fit, in which each pair counts by its precision.
    """
    size = len(priors)
    usable = np.isfinite(scores).all(axis=(1, 2))
    member = (classes[usable] == np.arange(size)[:, None]) * weights[usable]
    totals = member.sum(axis=1)
    means = np.tensordot(ratio(member, totals[:, None]), scores[usable], 1).swapaxes(0, 1)
    means -= np.log(priors)
    leads = np.diagonal(means, 0, 1, 2)[:, :, None] - means
    precisions = np.outer(totals > 0, totals > 0) / (leads + leads.mT).clip(min=1)
    # Adding a constant to all the shifts changes nothing, so the pseudo-inverse centres them.
    normal = np.eye(size) * precisions.sum(axis=2, keepdims=True) - precisions
    gaps = (precisions * (leads.mT - leads) / 2).sum(axis=2, keepdims=True)
    return np.asarray(np.linalg.pinv(normal, 1e-12, hermitian=True) @ gaps)[..., 0]


def softened(scores: Floats, factor: float | Floats, priors: Floats) -> Floats:
    """Multiply the evidence in discriminant scores by a factor. The priors are not in doubt."""
    return factor * scores + (1 - factor) * np.log(priors)


def sharpness(scores: Floats, classes: Ints, weights: Floats, n: int, priors: Floats) -> float:
    """Find the factor, at most 1, on held-out evidence that gives the best probabilities.

    The targets stop short of 0 and 1 by half a row's worth, much as in Platt (1999), since n rows
    without an error do not show that errors never happen.
    """
    usable = np.isfinite(scores).all(axis=1)
    if not usable.any():
        return 1.0
    scores, n_classes = scores[usable], scores.shape[1]
    targets = (n * np.eye(n_classes)[classes[usable]] + 0.5 * priors) / (n + 0.5)
    evidence = scores - np.log(priors)

    def slope(log_factor: float) -> float:
        probabilities = scipy.special.softmax(softened(scores, np.exp(log_factor), priors), axis=1)
        return float(weights[usable] @ ((probabilities - targets) * evidence).sum(axis=1))

    # The log loss is convex in the factor, so its slope changes sign once.
    if slope(0.0) <= 0:
        return 1.0
    if slope(np.log(_SOFTEST)) >= 0:
        return _SOFTEST
    return float(np.exp(scipy.optimize.brentq(slope, np.log(_SOFTEST), 0.0)))

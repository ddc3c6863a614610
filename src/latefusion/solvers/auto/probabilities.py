"""Arithmetic on rows of probabilities."""

import numpy as np

from latefusion.arrays import Floats

# Small probabilities are raised to exp(this), since arithmetic on subnormal numbers is very slow.
LEAST_LOG = -60.0


def normalise(logits: Floats) -> Floats:
    """Turn (n, C) logits into probabilities in place, and return each row's log-sum-exp."""
    top = np.take_along_axis(logits, logits.argmax(axis=1)[:, None], axis=1)
    logits -= top
    np.exp(np.maximum(logits, LEAST_LOG, out=logits), out=logits)
    totals = logits @ np.ones(logits.shape[1], logits.dtype)
    logits /= totals[:, None]
    return top[:, 0] + np.log(totals)


def as_probabilities(logits: Floats) -> Floats:
    """The softmax of (n, C) logits, which it overwrites."""
    normalise(logits)
    return logits

"""Operations on rows of scores."""

import numpy as np

from latefusion.arrays import Floats

# Smaller probabilities are raised to exp(this) in single precision, where subnormal numbers are very slow.
LEAST_SINGLE_LOG = -60.0


def softmax(scores: Floats) -> Floats:
    """The softmax along the last axis, as a new array."""
    weights = np.array(scores, np.result_type(scores, np.float32), order="C")
    softmax_in_place(weights)
    return weights


def softmax_in_place(logits: Floats) -> Floats:
    """Turn logits into probabilities along the last axis, and return each row's log-sum-exp.

    It is SciPy's softmax, less its reductions, which are slow along a short axis.
    """
    top = np.take_along_axis(logits, logits.argmax(axis=-1)[..., None], axis=-1)
    logits -= top
    if logits.dtype == np.float32:
        np.maximum(logits, LEAST_SINGLE_LOG, out=logits)
    np.exp(logits, out=logits)
    totals = np.einsum("...c->...", logits)
    logits /= totals[..., None]
    return top[..., 0] + np.log(totals)


def unit_rows(scores: Floats) -> Floats:
    """Each row along the last axis divided by its length. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("...c,...c->...", scores, scores))[..., None]
    return scores / np.where(lengths > 0, lengths, 1)


def shares(scores: Floats) -> Floats:
    """Each row's positive part scaled to sum to one; uniform where nothing is positive."""
    positive = np.maximum(scores, 0)
    totals = positive.sum(axis=-1, keepdims=True)
    return np.divide(positive, totals, out=np.full_like(positive, 1 / scores.shape[-1]), where=totals > 0)

"""Operations on rows of scores that several methods share."""

import numpy as np

from latefusion.arrays import Floats


def softmax(scores: Floats) -> Floats:
    """Softmax along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def unit_rows(scores: Floats) -> Floats:
    """Each row along the last axis divided by its length. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("...c,...c->...", scores, scores))[..., None]
    return scores / np.where(lengths > 0, lengths, 1)


def shares(scores: Floats) -> Floats:
    """Each row's positive part scaled to sum to one; uniform where nothing is positive."""
    positive = np.maximum(scores, 0)
    totals = positive.sum(axis=-1, keepdims=True)
    return np.divide(positive, totals, out=np.full_like(positive, 1 / scores.shape[-1]), where=totals > 0)

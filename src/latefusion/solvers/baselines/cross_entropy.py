"""Weights for a sum of scores that minimise the cross-entropy of its softmax, by Newton's method."""

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import warn_unless_converged
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax_in_place

# Keeps the optimum finite when some weighting makes no mistake, and unique when two models are the same.
RIDGE = 0.01
MAX_ITER = 200
TOLERANCE = 1e-12


def fit_weights(batch: Predictions, truth: Ints) -> tuple[Floats, int]:
    """The weights (m,), and the number of passes over the items.

    The objective is the summed cross-entropy plus RIDGE / 2 |w|^2, with each w in units of its model's
    typical lead.
    """
    unit = _typical_leads(batch)
    weights = np.zeros(len(unit))
    loss, step, gain = _newton_step(batch, truth, weights, unit)
    for n_iter in range(1, MAX_ITER + 1):
        if gain <= TOLERANCE * (1 + loss):
            return (weights + step) / unit, n_iter
        trial = _newton_step(batch, truth, weights + step, unit)
        if trial[0] <= loss - 1e-4 * gain:
            weights, (loss, step, gain) = weights + step, trial
        else:
            step, gain = step / 4, gain / 4
    warn_unless_converged(False, "weighting", MAX_ITER, "Look for extreme scores.")
    return weights / unit, MAX_ITER


def _typical_leads(batch: Predictions) -> Floats:
    """How far each model's best score is above its mean score, on average where it votes."""
    totals = counts = np.zeros(1)
    for _, chunk in batch.chunks():
        scores = chunk.scores()
        leads = scores.max(axis=2) - scores.mean(axis=2)
        totals, counts = totals + leads.sum(axis=0), counts + (leads > 0).sum(axis=0)
    return np.where(totals > 0, totals / np.maximum(counts, 1), 1)


def _newton_step(
    batch: Predictions, truth: Ints, weights: Floats, unit: Floats
) -> tuple[float, Floats, float]:
    """The objective, the Newton step, and the fall that the gradient predicts for that step."""
    loss, gradient = RIDGE / 2 * weights @ weights, RIDGE * weights
    hessian = RIDGE * np.eye(len(weights))
    for rows, chunk in batch.chunks():
        scores = chunk.scores()
        excess = (scores - scores[np.arange(len(chunk)), :, truth[rows], None]) / unit[:, None]
        chances = weights @ excess
        loss += softmax_in_place(chances).sum()
        expected = excess @ chances[..., None]
        excess -= expected
        excess *= np.sqrt(chances)[:, None]
        spread = excess.transpose(1, 0, 2).reshape(len(weights), -1)
        gradient += expected.sum(axis=(0, 2))
        hessian += spread @ spread.T
    step = -np.linalg.solve(hessian, gradient)
    return float(loss), step, float(-gradient @ step)

"""Weights for a sum of scores that minimise the cross-entropy of its softmax, by Newton's method."""

from collections.abc import Callable, Iterable

import numpy as np

from latefusion.arrays import Floats, Ints

# Keeps the optimum finite when some weighting makes no mistake, and unique when two models are the same.
RIDGE = 0.01
MAX_ITER = 200
TOLERANCE = 1e-12

Chunks = Callable[[], Iterable[tuple[Floats, Ints]]]


def fit_weights(chunks: Chunks) -> tuple[Floats, int, bool]:
    """The weights (m,), the number of passes, and whether they converged.

    Each call of `chunks` is one pass over the scores (n, m, C) and true classes (n,). The objective is the
    summed cross-entropy plus RIDGE / 2 |w|^2, with each w in units of its model's typical lead.
    """
    unit = _typical_leads(chunks)
    weights = np.zeros(len(unit))
    loss, step, gain = _newton_step(chunks, weights, unit)
    for n_iter in range(1, MAX_ITER + 1):
        if gain <= TOLERANCE * (1 + loss):
            return (weights + step) / unit, n_iter, True
        trial = _newton_step(chunks, weights + step, unit)
        if trial[0] <= loss - 1e-4 * gain:
            weights, (loss, step, gain) = weights + step, trial
        else:
            step, gain = step / 4, gain / 4
    return weights / unit, MAX_ITER, False


def _typical_leads(chunks: Chunks) -> Floats:
    """How far each model's best score is above its mean score, on average where it votes."""
    totals = counts = np.zeros(1)
    for scores, _ in chunks():
        leads = scores.max(axis=2) - scores.mean(axis=2)
        totals, counts = totals + leads.sum(axis=0), counts + (leads > 0).sum(axis=0)
    return np.where(totals > 0, totals / np.maximum(counts, 1), 1)


def _newton_step(chunks: Chunks, weights: Floats, unit: Floats) -> tuple[float, Floats, float]:
    """The objective, the Newton step, and the fall that the gradient predicts for that step."""
    loss, gradient = RIDGE / 2 * weights @ weights, RIDGE * weights
    hessian = RIDGE * np.eye(len(weights))
    for scores, truth in chunks():
        items = np.arange(len(truth))
        excess = (scores - scores[items, :, truth, None]) / unit[:, None]
        logits = weights @ excess
        top = logits.max(axis=1, keepdims=True)
        chances = np.exp(logits - top)
        totals = chances.sum(axis=1, keepdims=True)
        chances /= totals
        expected = excess @ chances[..., None]
        excess -= expected
        excess *= np.sqrt(chances)[:, None]
        spread = excess.transpose(1, 0, 2).reshape(len(weights), -1)
        loss += (top + np.log(totals)).sum()
        gradient += expected.sum(axis=(0, 2))
        hessian += spread @ spread.T
    step = -np.linalg.solve(hessian, gradient)
    return float(loss), step, float(-gradient @ step)

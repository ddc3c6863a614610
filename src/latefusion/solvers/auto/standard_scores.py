"""Logits, margins, probabilities and one-hot rows on one footing, whatever each model's scale."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.inputs.scores import PROBABILITY_SUM_TOLERANCE

LEAST_PROBABILITY = 1e-6  # differences below this say little, and would swamp the rest as logarithms


def measure_scales(sample: Predictions) -> tuple[Floats, Floats]:
    """Each model's floor (added to probabilities before the logarithm, else 0) and median row variance."""
    scores, voted = sample.scores(), sample.present.T
    floors = np.array([_floor(scores[rows, model]) for model, rows in enumerate(voted)])
    variances = _centre(scores, floors)
    spreads = [np.median(variances[rows, model]) if rows.any() else 1 for model, rows in enumerate(voted)]
    return floors, np.maximum(spreads, np.finfo(float).tiny)


def standard_scores(chunk: Predictions, floors: Floats, spreads: Floats) -> Floats:
    """(n, m, C): centred rows, of variance 1 for a model's typical row and below 2 for its most extreme."""
    scores = chunk.scores()
    variances = _centre(scores, floors)
    scores *= (chunk.present * np.sqrt(2 / (variances + spreads)))[..., None]
    return scores


def are_one_hot(scores: Floats, sample: Predictions) -> bool:
    """Whether standard scores hold nothing but the votes."""
    best = np.take_along_axis(scores, sample.votes[..., None], axis=2)[sample.present]
    return np.allclose(best, np.sqrt(sample.n_classes - 1), rtol=1e-9)


def _floor(rows: Floats) -> float:
    """Rows that are not negative and have one sum are probabilities, in whatever unit."""
    if not len(rows) or rows.min() < 0:
        return 0.0
    totals = rows.sum(axis=1)
    if np.ptp(totals) > 2 * PROBABILITY_SUM_TOLERANCE * totals.max():
        return 0.0
    # An exact zero stands for less than the smallest value that the model does report.
    return float(max(rows[rows > 0].min() / 2, LEAST_PROBABILITY * totals.max()))


def _centre(scores: Floats, floors: Floats) -> Floats:
    """Take logarithms of probabilities and centre each row, in place. Returns the rows' variances."""
    for model in np.flatnonzero(floors):
        scores[:, model] = np.log(np.maximum(scores[:, model], 0) + floors[model])
    scores -= np.einsum("imc->im", scores)[..., None] / scores.shape[2]
    return np.einsum("imc,imc->im", scores, scores) / scores.shape[2]

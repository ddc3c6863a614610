"""`auto`'s answer on scores: a weighted mean of probabilities, hedged with a sum of calibrated evidence."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.calibration import sharpened
from latefusion.solvers.auto.correlations import item_shares, likeness
from latefusion.solvers.auto.hedging import (
    LEAST_CHANCE,
)
from latefusion.solvers.auto.probabilities import as_probabilities
from latefusion.solvers.auto.score_reading import Reading, standard_logs


@dataclass(frozen=True)
class ScoreBlend:
    reading: Reading
    # The cautious opinion: a weighted mean of probabilities, raised to a power if it is too flat.
    weights: Floats  # (m,)
    sharpness: float
    # The bold one: softmax(bias + sum_j share_j slope_j standard_logs_j).
    spreads: Floats  # (m,) what makes logarithms standard
    slopes: Floats  # (m,)
    bias: Floats  # (C,)
    strengths: Floats  # (m,) each model's lead on the true class, in deviations of its noise
    correlations: Floats  # (m, m) of the models' errors
    shares: Floats  # (m,) what those two imply for an item on which all vote
    bold: float  # its share of the answer
    sureness: float = 1.0  # the power to which the answer is raised

    def probabilities(self, chunk: Predictions) -> Floats:
        return self._answer(chunk)[0]

    def for_correction(self, chunk: Predictions) -> tuple[Floats, Floats]:
        """Logits (n, C), and the models' standard scores as features (n, m x C)."""
        answer, logs = self._answer(chunk)
        return np.log(answer + LEAST_CHANCE), logs.swapaxes(0, 1).reshape(len(chunk), -1)

    def _answer(self, chunk: Predictions) -> tuple[Floats, Floats]:
        chances, present = self.reading.probabilities(chunk), chunk.present
        logs = standard_logs(chances, self.spreads)[0]
        cautious = sharpened(self.mean(chances, present, self.weights), self.sharpness)
        bold = as_probabilities(self.evidence(logs, present) + self.bias)
        return sharpened(cautious + self.bold * (bold - cautious), self.sureness), logs

    def mean(self, chances: Floats, present: Bools, weights: Floats) -> Floats:
        mean = weighted_sum(weights / self.copies(present), chances) + 1e-30
        return mean / (mean @ np.ones(mean.shape[1]))[:, None]

    def copies(self, present: Bools) -> Floats:
        """(n, m): how many near copies of each model vote on each item, and so share one model's weight."""
        return np.maximum(present @ likeness(self.correlations), 1)

    def evidence(self, logs: Floats, present: Bools) -> Floats:
        return weighted_sum(self.item_shares(present) * self.slopes, logs)

    def item_shares(self, present: Bools) -> Floats:
        return item_shares(self.correlations, self.strengths, self.shares, present)


def weighted_sum(weights: Floats, by_model: Floats) -> Floats:
    """(n, C) from (n, m) and (m, n, C)."""
    return (weights[:, None] @ by_model.swapaxes(0, 1))[:, 0]

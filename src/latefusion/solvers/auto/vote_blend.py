"""`auto`'s answer on bare labels: a weighted vote, hedged with a shrunk Dawid-Skene model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.ballots import Ballots
from latefusion.solvers.auto.hedging import (
    LEAST_CHANCE,
    ONE_HOT_HEIGHT,
)


@dataclass(frozen=True)
class VoteBlend:
    """Arrays over the models have one last entry, for a model that the fit never saw."""

    prior: Floats  # (C,)
    weights: Floats  # (m + 1,) in the weighted vote, where the prior has a weight of one
    # (m + 1, C, C) log-likelihoods as [model, vote, true class], or (m + 1,) log-odds of a vote's class.
    evidence: Floats
    bold: float  # the evidence's share of the answer

    def probabilities(self, chunk: Predictions) -> Floats:
        ballots = Ballots(chunk, len(self.weights) - 1)
        return ballots.dense(self.posterior(ballots), self.prior)

    def for_correction(self, chunk: Predictions) -> tuple[Floats, Any]:
        """Logits (n, C), and the known models' votes as sparse one-hot features (n, m x C)."""
        known = chunk.indicator()[:, : (len(self.weights) - 1) * chunk.n_classes]
        return np.log(self.probabilities(chunk) + LEAST_CHANCE), ONE_HOT_HEIGHT * known

    def leaders(self, chunk: Predictions) -> Any:
        """Sparse (n, C): the probabilities of the classes that may win."""
        ballots = Ballots(chunk, len(self.weights) - 1)
        return ballots.leaders(self.posterior(ballots), self.prior)

    def logits(self, ballots: Ballots) -> Floats:
        log_prior = np.log(ballots.chances(self.prior))
        if self.evidence.ndim == 3:
            return (ballots.indicator @ self.evidence.reshape(-1, ballots.n_classes)).ravel() + log_prior
        return ballots.support @ self.evidence + log_prior

    def posterior(self, ballots: Ballots) -> Floats:
        cautious = ballots.shares(ballots.chances(self.prior) + ballots.support @ self.weights)
        return cautious + self.bold * (ballots.softmax(self.logits(ballots)) - cautious)

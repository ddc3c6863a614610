"""The answers of `auto` and `stacking` models that the first release saved. No fit makes these any more."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.ballots import Ballots
from latefusion.solvers.auto.correlations import item_shares
from latefusion.solvers.auto.probabilities import as_probabilities


class ReleasedPool:
    def logits(self, chunk: Predictions) -> Floats:
        raise NotImplementedError

    def features(self, chunk: Predictions) -> Any:
        raise NotImplementedError

    def for_correction(self, chunk: Predictions) -> tuple[Floats, Any]:
        return self.logits(chunk), self.features(chunk).reshape((len(chunk), -1))

    def probabilities(self, chunk: Predictions) -> Floats:
        return as_probabilities(self.logits(chunk))


@dataclass(frozen=True)
class ReleasedVotePool(ReleasedPool):
    log_prior: Floats  # (C,)
    evidence: Floats  # (m, C, C) as [model, vote, true class], or (m,) for the class voted for

    def features(self, chunk: Predictions) -> Any:
        return 3 * chunk.indicator()[:, : len(self.evidence) * chunk.n_classes]

    def logits(self, chunk: Predictions) -> Floats:
        evidence = np.concatenate([self.evidence, self.evidence.mean(axis=0, keepdims=True)])
        ballots = Ballots(chunk, len(self.evidence), few_classes=chunk.n_classes)
        if evidence.ndim == 3:
            return ballots.indicator @ evidence.reshape(-1, chunk.n_classes) + self.log_prior
        return (ballots.support @ evidence).reshape(-1, chunk.n_classes) + self.log_prior


@dataclass(frozen=True)
class ReleasedScorePool(ReleasedPool):
    floors: Floats  # (m,) added to probabilities before the logarithm, and 0 for other scores
    spreads: Floats  # (m,)
    slopes: Floats  # (m,)
    leans: Floats  # (m,) how much of the prior each model holds already
    log_prior: Floats  # (C,)
    strengths: Floats  # (m,)
    correlations: Floats  # (m, m)
    shares: Floats  # (m,)

    def features(self, chunk: Predictions) -> Floats:
        scores = chunk.scores()
        for model in np.flatnonzero(self.floors):
            scores[:, model] = np.log(np.maximum(scores[:, model], 0) + self.floors[model])
        scores -= scores.mean(axis=2, keepdims=True)
        scores *= (chunk.present * np.sqrt(2 / ((scores**2).mean(axis=2) + self.spreads)))[..., None]
        return scores

    def logits(self, chunk: Predictions) -> Floats:
        shares = item_shares(self.correlations, self.strengths, self.shares, chunk.present)
        logits = ((shares * self.slopes)[:, None] @ self.features(chunk))[:, 0]
        return logits + np.outer(1 - shares @ self.leans, self.log_prior)

"""`auto`'s fitted models as plain state, and the two forms in which the first release saved them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.score_rows import softmax
from latefusion.solvers.auto.score_blend import Reading, ScoreBlend, novel_shares
from latefusion.solvers.auto.votes import VoteBlend
from latefusion.solvers.ballots import Ballots


@dataclass(frozen=True)
class FirstVotes:
    """The first release's model of labels. No fit makes one any more."""

    log_prior: Floats  # (C,)
    evidence: Floats  # (m, C, C) as [model, vote, true class], or (m,) for the class voted for

    def probabilities(self, chunk: Predictions) -> Floats:
        return softmax(self.logits_and_features(chunk)[0])

    def logits_and_features(self, chunk: Predictions) -> tuple[Floats, Any]:
        evidence = np.concatenate([self.evidence, self.evidence.mean(axis=0, keepdims=True)])
        ballots = Ballots(chunk, len(self.evidence), few_classes=chunk.n_classes)
        if evidence.ndim == 3:
            logits = ballots.indicator @ evidence.reshape(-1, chunk.n_classes)
        else:
            logits = (ballots.support @ evidence).reshape(-1, chunk.n_classes)
        return logits + self.log_prior, 3 * ballots.indicator[:, : -chunk.n_classes]


@dataclass(frozen=True)
class FirstScores:
    """The first release's model of scores."""

    floors: Floats  # (m,) added to probabilities before the logarithm, and 0 for other scores
    spreads: Floats  # (m,)
    slopes: Floats  # (m,)
    leans: Floats  # (m,) how much of the prior each model holds already
    log_prior: Floats  # (C,)
    strengths: Floats  # (m,)
    correlations: Floats  # (m, m)
    shares: Floats  # (m,)

    probabilities = FirstVotes.probabilities

    def logits_and_features(self, chunk: Predictions) -> tuple[Floats, Any]:
        scores, present = chunk.scores(), chunk.present
        for model in np.flatnonzero(self.floors):
            scores[:, model] = np.log(np.maximum(scores[:, model], 0) + self.floors[model])
        scores -= scores.mean(axis=2, keepdims=True)
        scores *= (present * np.sqrt(2 / ((scores**2).mean(axis=2) + self.spreads)))[..., None]
        with_gaps = novel_shares(self.correlations, self.strengths, present)
        shares = np.where(present.all(axis=1, keepdims=True), self.shares, with_gaps)
        logits = ((shares * self.slopes)[:, None] @ scores)[:, 0]
        return logits + np.outer(1 - shares @ self.leans, self.log_prior), scores.reshape(len(chunk), -1)


KINDS: dict[str, Any] = {
    "vote blend": VoteBlend,
    "score blend": ScoreBlend,
    "reading": Reading,
    "votes": FirstVotes,
    "scores": FirstScores,
}


def to_state(part: Any) -> Any:
    """A fitted part as dicts, arrays and numbers."""
    for kind, form in KINDS.items():
        if isinstance(part, form):
            return {"kind": kind} | {own.name: to_state(getattr(part, own.name)) for own in fields(form)}
    return part


def from_state(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    return KINDS[state["kind"]](**{name: from_state(part) for name, part in state.items() if name != "kind"})

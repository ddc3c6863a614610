"""What `auto` does alike on labels and on scores.

Its answer mixes a cautious opinion, a weighted mean, with a bold one that adds up evidence. Both are fitted
to a consensus that keeps a share of the plain answer, so that neither can run away with its own mistakes.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latefusion.arrays import Floats

# The prior on a model's precision, as in BWA: it is worth this many votes, and doubts the plain answer by
# taking errors to be twice as large as they look against it.
PRIOR_VOTES = 15.0
PRIOR_DOUBT = 2.0
IDLE = 0.1  # a model whose standing is below this knows next to nothing
LEAST_SAY = 1e-3  # a model that is set aside still decides where nobody else votes
LEAST_CHANCE = 1e-6  # true labels can still overturn an answer that leaves a class this much
ONE_HOT_HEIGHT = 3.0  # a vote as a feature: about the lead of a good model's best class in standard scores


@dataclass(frozen=True)
class Hedge:
    """The constants that say how far `auto` may move from the plain answer."""

    plain: float = 1 / 4  # the plain answer's share of the consensus
    bold_on_labels: float = 1 / 3  # the bold opinion's share of the answer
    bold_on_scores: float = 1 / 2


@dataclass(frozen=True)
class BlendFit:
    blend: Any  # its `probabilities(chunk)` is the answer
    accuracies: Floats  # (m,)
    weights: Floats  # (m,) summing to one
    n_iter: int
    converged: bool
    defects: dict[str, Any] = field(default_factory=dict)  # for each kind, the models that have it


def precisions(errors: Floats, n_votes: Floats, usual_error: float) -> Floats:
    """The inverse of each model's mean squared error, drawn towards a doubting prior."""
    return (PRIOR_VOTES + n_votes) / (PRIOR_VOTES * PRIOR_DOUBT * max(usual_error, 1e-6) + errors)


def standing(skills: Floats, counts: Floats) -> Floats:
    """1 for a model with at least half the mean skill, falling to almost 0 for one that has none."""
    enough = np.average(skills, weights=counts) / 2
    return np.clip(skills / enough, LEAST_SAY, 1) if enough > 1e-9 else np.ones(len(skills))

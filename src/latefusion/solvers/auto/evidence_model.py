"""What the two halves of `auto` share. A pool adds up the models' evidence for each class."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from latefusion.arrays import Floats
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.auto.confusion import normalise


class Pool(Protocol):
    def features(self, chunk: Predictions) -> Floats:
        """(n, m, C): what the pool reads of each model, on a common scale. A missing vote is zeros."""

    def logits(self, chunk: Predictions) -> Floats:
        """(n, C): the logarithm of the posterior, up to a constant in each row."""


@dataclass(frozen=True)
class PoolFit:
    pool: Pool
    accuracies: Floats  # (m,)
    weights: Floats  # (m,) summing to one
    n_iter: int
    converged: bool


def has_settled(previous: Floats, posterior: Floats, repeats: Floats, tol: float) -> bool:
    """Whether a round moved less than `tol` of an average item's probability. Overwrites `previous`."""
    previous -= posterior
    return bool((repeats @ np.abs(previous, out=previous)).sum() / 2 < tol * repeats.sum())


def expected_hits(posterior: Floats, items: Predictions, repeats: Floats) -> Floats:
    """(m,): how many of each model's votes are right, if the classes follow `posterior`."""
    return repeats @ (np.take_along_axis(posterior, items.votes, axis=1) * items.present)


def summarise(
    pool: Pool, items: Predictions, repeats: Floats, logits: Floats, say: Floats, n_iter: int, converged: bool
) -> PoolFit:
    """`say` (m,) is how much evidence each model gives in all. A model with no votes is rated at chance."""
    normalise(logits)
    n_votes = repeats @ items.present
    accuracies = (expected_hits(logits, items, repeats) + 1 / items.n_classes) / (n_votes + 1)
    say = say if say.any() else n_votes
    return PoolFit(pool, accuracies, say / say.sum(), n_iter, converged)

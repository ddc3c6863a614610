"""Pairs of models that give the same label so often that one is nearly a copy of the other."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions
from latefusion.solvers.agreement import measure_agreement

MOST_VOTES = 2_000_000  # past it, evenly spaced items stand for all
MOST_MODELS = 3_000  # past it, the busiest are compared
FEWEST_SHARED_ITEMS = 20
ALWAYS_DUPLICATE = 0.99
NEVER_DUPLICATE_BELOW = 0.9
# Independent models disagree about as often as the two together err, and real CNNs over half as often.
DUPLICATE_SHARE_OF_ERRORS = 0.25
FALSE_ALARMS = 0.05  # expected among all the pairs, if each were a typical pair


@dataclass(frozen=True)
class Pairs:
    first: Ints
    second: Ints
    agreement: Floats  # on the items that both labelled
    n_left_out: int  # models with enough votes that were not compared

    def __len__(self) -> int:
        return len(self.first)


def near_duplicates(batch: Predictions, accuracies: Floats) -> Pairs:
    """Pairs that agree far more than their accuracies explain, the closest first."""
    n_votes = batch.model_votes()
    eligible = np.flatnonzero(n_votes >= FEWEST_SHARED_ITEMS)
    models = np.sort(eligible[np.argsort(-n_votes[eligible], kind="stable")[:MOST_MODELS]])
    counts = measure_agreement(batch[:: sample_step(batch)], models)
    first, second = np.nonzero(np.triu(counts.shared >= FEWEST_SHARED_ITEMS, k=1))
    shared, alike = counts.shared[first, second], counts.alike[first, second]
    agreement = alike / shared
    # Among a crowd's many pairs, some agree on their few items by luck, or because both always say one thing.
    typical = min(alike.sum() / max(shared.sum(), 1), NEVER_DUPLICATE_BELOW)
    usual = np.clip(counts.chance[first, second], typical, 1)
    beyond_luck = bdtr(shared - alike, shared.astype(int), 1 - usual) * len(shared) < FALSE_ALARMS
    first, second = models[first], models[second]
    errors = 2 - accuracies[first] - accuracies[second]
    close = (agreement >= ALWAYS_DUPLICATE) | (1 - agreement < DUPLICATE_SHARE_OF_ERRORS * errors)
    found = np.flatnonzero(close & beyond_luck & (agreement >= NEVER_DUPLICATE_BELOW))
    found = found[np.argsort(-agreement[found], kind="stable")]
    return Pairs(first[found], second[found], agreement[found], len(eligible) - len(models))


def sample_step(batch: Predictions) -> int:
    """One item in this many stands for all."""
    return 1 + int(batch.class_votes().sum()) // MOST_VOTES

"""How often pairs of models give the same label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from latefusion.arrays import Floats
from latefusion.inputs.predictions import NO_VOTE, Predictions

MOST_COMPARISONS = 200_000_000  # of two votes; past it, evenly spaced items stand for all
MOST_VOTES = 2_000_000
FEWEST_SHARED_ITEMS = 20
ALWAYS_DUPLICATE = 0.99
NEVER_DUPLICATE_BELOW = 0.9
# Independent models disagree about as often as the two together err, and real CNNs over half as often.
DUPLICATE_SHARE_OF_ERRORS = 0.25


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    agreement: float  # on the items that both labelled


def near_duplicates(batch: Predictions, accuracies: Floats) -> list[Pair]:
    """Pairs that agree far more than their accuracies explain, the closest first."""
    n_votes = int(batch.class_votes().sum())
    step = 1 + max(n_votes // MOST_VOTES, n_votes**2 // len(batch) // MOST_COMPARISONS)
    votes = batch.votes[::step]
    items, models = np.nonzero(votes != NO_VOTE)
    answers = np.unique(items * batch.n_classes + votes[items, models], return_inverse=True)[1]
    alike, shared = (_coincidences(rows, models, batch.n_models) for rows in (answers, items))
    first, second, count = sparse.find(sparse.triu(alike, k=1))
    if not len(count):
        return []
    both = shared[first, second]
    agreement, errors = count / both, 2 - accuracies[first] - accuracies[second]
    close = (agreement >= ALWAYS_DUPLICATE) | (1 - agreement < DUPLICATE_SHARE_OF_ERRORS * errors)
    found = np.flatnonzero(close & (both >= FEWEST_SHARED_ITEMS) & (agreement >= NEVER_DUPLICATE_BELOW))
    found = found[np.argsort(-agreement[found], kind="stable")]
    return [Pair(int(first[at]), int(second[at]), float(agreement[at])) for at in found]


def _coincidences(rows: np.ndarray, models: np.ndarray, n_models: int) -> sparse.csr_array:
    """(m, m): the number of rows that two models are both in."""
    shape = (rows.max(initial=0) + 1, n_models)
    members = sparse.csr_array((np.ones(len(rows), np.int32), (rows, models)), shape=shape)
    return (members.T @ members).tocsr()

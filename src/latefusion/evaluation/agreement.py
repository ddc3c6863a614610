"""How often pairs of models give the same label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions

MOST_VOTES = 2_000_000  # past it, evenly spaced items stand for all
MOST_MODELS = 3_000  # where nearly every pair shares an item; past it, the busiest are compared
CROWDED_SHARE = 1 / 16  # of the models. Rows with more are quicker to multiply as a dense table.
FEWEST_SHARED_ITEMS = 20
ALWAYS_DUPLICATE = 0.99
NEVER_DUPLICATE_BELOW = 0.9
# Independent models disagree about as often as the two together err, and real CNNs over half as often.
DUPLICATE_SHARE_OF_ERRORS = 0.25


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
    models = eligible
    if np.square(batch.item_votes(), dtype=float).sum() > 2 * MOST_MODELS**2:
        models = np.sort(eligible[np.argsort(-n_votes[eligible], kind="stable")[:MOST_MODELS]])
    alike, shared = _coincidences(batch, models)
    # Most pairs of a sparse crowd meet once or twice, and are dropped before they are looked up.
    alike.data[alike.data < NEVER_DUPLICATE_BELOW * FEWEST_SHARED_ITEMS] = 0
    alike.eliminate_zeros()
    first, second, count = sparse.find(sparse.triu(alike, k=1))
    both = shared[first, second] if len(count) else count
    first, second, agreement = models[first], models[second], count / both.astype(float)
    errors = 2 - accuracies[first] - accuracies[second]
    close = (agreement >= ALWAYS_DUPLICATE) | (1 - agreement < DUPLICATE_SHARE_OF_ERRORS * errors)
    found = np.flatnonzero(close & (both >= FEWEST_SHARED_ITEMS) & (agreement >= NEVER_DUPLICATE_BELOW))
    found = found[np.argsort(-agreement[found], kind="stable")]
    return Pairs(first[found], second[found], agreement[found], len(eligible) - len(models))


def agreement_matrix(batch: Predictions, models: Ints) -> Floats:
    """For a few models, the share of their common items on which each two agree. NaN where there is none."""
    alike, shared = (counts.toarray().astype(float) for counts in _coincidences(batch, models))
    return np.divide(alike, shared, out=np.full(shared.shape, np.nan), where=shared > 0)


def _coincidences(batch: Predictions, models: Ints) -> tuple[sparse.csr_array, sparse.csr_array]:
    """For each two of `models`: the items on which they agree, and the items that both labelled."""
    step = 1 + int(batch.class_votes().sum()) // MOST_VOTES
    items, voters, labels = batch[::step].cast_votes()
    columns = np.full(batch.n_models, -1)
    columns[models] = np.arange(len(models))
    items, voters, labels = (part[columns[voters] >= 0] for part in (items, columns[voters], labels))
    answers = np.unique(items.astype(np.int64) * batch.n_classes + labels, return_inverse=True)[1]
    return _in_same_row(answers, voters, len(models)), _in_same_row(items, voters, len(models))


def _in_same_row(rows: Ints, models: Ints, n_models: int) -> sparse.csr_array:
    """(m, m): the number of rows that two models are both in."""
    shape = (rows.max(initial=0) + 1, n_models)
    members = sparse.csr_array((np.ones(len(rows), np.float32), (rows, models)), shape=shape)
    crowded = (np.diff(members.indptr) > CROWDED_SHARE * n_models) & (n_models <= MOST_MODELS)
    thin, thick = members[~crowded], members[crowded].toarray()
    counts = (thin.T @ thin).tocsr()
    counts.sort_indices()
    return counts + sparse.csr_array(thick.T @ thick) if len(thick) else counts

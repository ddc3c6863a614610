"""A sample of items that does not depend on the order of items or models, or on the classes' names."""

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions, row_chunks


def even_sample(batch: Predictions, size: int) -> Predictions:
    if len(batch) <= size:
        return batch
    if batch.has_scores or batch.is_sparse:
        return batch[even_items(batch, size)]
    import pandas as pd  # slow to load, and small inputs do without

    # The same rows as from `even_items`, without sorting millions of keys of which most are equal.
    codes, distinct = pd.factorize(_keys(batch))
    an_item = np.empty(len(distinct), np.intp)
    for rows in row_chunks(len(batch), 1):
        an_item[codes[rows]] = np.arange(rows.start, rows.stop)
    order = np.argsort(distinct)
    ends = np.cumsum(np.bincount(codes)[order])
    return batch[an_item[order[np.searchsorted(ends, _spaced(size, len(batch)), side="right")]]]


def even_items(batch: Predictions, size: int, truth: Ints | None = None) -> Ints:
    """Up to `size` positions, evenly spaced once the items are sorted by a scramble of their own predictions.

    Equal rows of votes sort together, so each common row keeps its share of the items.
    """
    keys = _keys(batch)
    order = np.argsort(keys) if truth is None else np.lexsort((truth, keys))
    return order[_spaced(min(size, len(batch)), len(batch))]


def vote_keys(batch: Predictions, repeats: Floats) -> Floats:
    """For each item, a scramble of how often its models vote as they do here. Its cost follows the votes."""
    import pandas as pd

    item, model, voted = batch.cast_votes()
    cell = np.unique(model * np.int64(batch.n_classes) + voted, return_inverse=True)[1]
    counts = (np.bincount(part, repeats[item])[part] for part in (cell, model, voted))
    scrambles = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(counts))), index=False).to_numpy()
    return np.bincount(item, scrambles >> np.uint64(40), len(batch)).astype(np.float64)


def _spaced(size: int, total: int) -> Ints:
    return (2 * np.arange(size) + 1) * total // (2 * size)


def _keys(batch: Predictions) -> Floats:
    """A scramble of each item's own predictions."""
    if batch.is_sparse:  # a table of models by classes could outgrow the votes
        return vote_keys(batch, np.ones(len(batch)))
    n_models, width = batch.n_models, batch.n_classes + 1
    first_cell = np.arange(n_models) * width + 1  # each model's cell 0 is NO_VOTE
    counts = np.zeros(n_models * width)
    for rows in row_chunks(len(batch), n_models):
        counts += np.bincount((batch.votes[rows] + first_cell).ravel(), minlength=len(counts))
    cell_keys = _cell_keys(counts.reshape(n_models, width)).ravel()

    keys = np.empty(len(batch))
    for rows in row_chunks(len(batch), n_models):
        keys[rows] = cell_keys[batch.votes[rows] + first_cell] @ np.ones(n_models)
    if batch.raw_scores is not None:
        # Items with the same votes are ordered by one model's best score.
        leader = cell_keys.reshape(n_models, width).sum(axis=1).argmax()
        votes = batch.votes[:, leader]
        best = np.take_along_axis(batch.raw_scores[:, leader], votes[:, None], axis=1)[:, 0].astype(float)
        best[votes == NO_VOTE] = 0
        keys += best / (3 * np.abs(best).max() or 1)
    return keys


def _cell_keys(counts: Floats) -> Floats:
    """A random whole number for each (model, vote), dealt out by counts and not by position."""
    by_model = np.lexsort(np.sort(counts, axis=1).T)
    by_class = np.lexsort(counts[by_model])
    keys = np.empty_like(counts)
    keys[np.ix_(by_model, by_class)] = np.random.default_rng(0).integers(1 << 24, size=counts.shape)
    return keys

"""G = L'L for one-hot votes L: how often each two (model, class) columns hold a vote for the same item."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from latefusion.arrays import Ints
from latefusion.inputs.predictions import NO_VOTE, row_chunks

# Where more than this share of L is ones, a dense product is quicker than a sparse one.
DENSE_SHARE = 0.08
# A chunk has fewer than 2^24 rows, so single precision counts them exactly.
CHUNK_CELLS = 1 << 22
REFINEMENTS = 3


def used_columns(votes: Ints, n_classes: int) -> Ints:
    """The sorted columns of L that hold a vote. Model j's vote for class c is column j C + c."""
    n_models = votes.shape[1]
    used = np.zeros((n_models, n_classes + 1), bool)  # one more place, for NO_VOTE
    offsets = np.arange(n_models) * (n_classes + 1) + 1
    for rows in row_chunks(len(votes), n_models):
        used.ravel()[votes[rows] + offsets] = True
    return np.flatnonzero(used[:, 1:])


def indicator(votes: Ints, n_classes: int, columns: Ints) -> Any:
    """The given columns of L as a sparse matrix. They must include every used one."""
    places = np.zeros(votes.shape[1] * n_classes, np.int32)
    places[columns] = np.arange(len(columns))
    present = votes != NO_VOTE
    indices = places[(votes + np.arange(votes.shape[1]) * n_classes)[present]]
    starts = np.concatenate([[0], np.cumsum(np.count_nonzero(present, axis=1))]).astype(np.int32)
    return sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, starts), shape=(len(votes), len(columns))
    )


def add_counts(counts: Ints, votes: Ints, n_classes: int, columns: Ints) -> int:
    """Add to `counts`, whose rows and columns stand for `columns`. Gives the number of items with a vote."""
    n_items = 0
    for rows in row_chunks(len(votes), 16 * votes.shape[1], CHUNK_CELLS):
        by_model = np.ascontiguousarray(votes[rows].T)
        highest = by_model.max(axis=0)
        voted, alike = highest != NO_VOTE, highest == by_model.min(axis=0)
        n_items += int(voted.sum())
        _add_full_agreement(counts, highest[voted & alike], len(by_model), n_classes, columns)
        part = indicator(votes[rows][~alike], n_classes, columns)
        if part.nnz > DENSE_SHARE * part.shape[0] * len(columns):
            dense = part.toarray()
            counts += (dense.T @ dense).astype(counts.dtype)
        else:
            pairs = (part.T @ part).tocoo()
            counts[pairs.row, pairs.col] += pairs.data.astype(counts.dtype)
    return n_items


def _add_full_agreement(counts: Ints, agreed: Ints, n_models: int, n_classes: int, columns: Ints) -> None:
    """Items on which all models vote alike, as good ones mostly do, need only be tallied by class."""
    tally = np.bincount(agreed, minlength=n_classes)
    classes = np.flatnonzero(tally)
    places = np.searchsorted(columns, classes[:, None] + np.arange(n_models) * n_classes)
    counts[places[:, :, None], places[:, None, :]] += tally[classes, None, None]


def spread(counts: Ints, columns: Ints, wider_columns: Ints) -> Ints:
    """A copy of `counts` for a sorted list that includes `columns`, with zeros for the others."""
    places = np.searchsorted(wider_columns, columns)
    wider = np.zeros((len(wider_columns), len(wider_columns)), counts.dtype)
    wider[np.ix_(places, places)] = counts
    return wider


def canonical_order(counts: Ints) -> Ints:
    """An order of the columns that follows from the counts alone, by colour refinement.

    Reordering models or renaming classes permutes the columns. In this order a solver sees the same
    matrix either way, and so makes the same rounding errors.
    """
    weights = counts.view(np.uint64)  # these sums wrap round exactly, whatever their order
    colours = pd.util.hash_array(weights.diagonal().copy())
    for _ in range(REFINEMENTS):
        colours = pd.util.hash_array(colours + weights @ colours)
    return np.argsort(colours, kind="stable")

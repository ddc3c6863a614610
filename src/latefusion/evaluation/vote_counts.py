"""Counting each model's votes against some answer, in time and memory that follow the votes."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from latefusion.arrays import Ints
from latefusion.inputs.predictions import NO_VOTE, Predictions, row_chunks

RUN_VOTES = 1 << 20


def vote_runs(batch: Predictions) -> Iterator[tuple[Ints, Ints, Ints]]:
    """The item, model and class of every vote, for one run of items after another."""
    for rows in row_chunks(len(batch), batch.item_width, RUN_VOTES):
        items, models, labels = batch[rows].cast_votes()
        yield items + rows.start, models, labels


def hits_by_model(batch: Predictions, answer: Ints) -> tuple[Ints, Ints]:
    """Each model's votes for the answer, and its votes on all items whose answer is not NO_VOTE."""
    hits, tries = np.zeros((2, batch.n_models), np.int64)
    for items, models, labels in vote_runs(batch):
        hits += np.bincount(models[labels == answer[items]], minlength=batch.n_models)
        tries += np.bincount(models[answer[items] != NO_VOTE], minlength=batch.n_models)
    return hits, tries


def confusions(batch: Predictions, answer: Ints) -> sparse.csr_array:
    """(C, C): the votes for each class (column) on the items with each answer (row)."""
    shape = (batch.n_classes, batch.n_classes)
    counts = sparse.csr_array(shape, dtype=np.int64)
    for items, _, labels in vote_runs(batch):
        known = (answer[items] != NO_VOTE) & (answer[items] < batch.n_classes)
        counts += sparse.csr_array(
            (np.ones(known.sum(), np.int64), (answer[items][known], labels[known])), shape
        )
    return counts

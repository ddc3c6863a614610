"""From fused scores to labels, by rules that hold for every method."""

from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import NO_VOTE

# Scores this close, relative to the best, are tied: the order of a sum moves its last digits.
TIE_TOLERANCE = 1e-9


def best_classes(fused: Floats, class_votes: Ints) -> Ints:
    """Each row's best class. A tie goes to the class with most votes in the fit, then to the first."""
    order = np.argsort(-class_votes, kind="stable")
    ranked = fused[:, order]
    top = np.take_along_axis(ranked, ranked.argmax(axis=1)[:, None], axis=1)
    return order[(ranked >= top - TIE_TOLERANCE * np.abs(top)).argmax(axis=1)]


def best_entries(fused: Any, class_votes: Ints) -> tuple[Ints, Floats]:
    """As `best_classes`, among the stored entries of compressed rows (n, C); and the chosen entries.

    A row without entries gets the class with most votes, and zero.
    """
    order = np.argsort(-class_votes, kind="stable")
    sizes = np.diff(fused.indptr)
    filled = np.flatnonzero(sizes)
    ranks, values = np.zeros(len(sizes), np.intp), np.zeros(len(sizes))
    values[filled] = np.maximum.reduceat(fused.data, fused.indptr[filled])
    top = np.repeat(values, sizes)
    tied = np.where(
        fused.data >= top - TIE_TOLERANCE * np.abs(top), np.argsort(order)[fused.indices], len(order)
    )
    ranks[filled] = np.minimum.reduceat(tied, fused.indptr[filled])
    return order[ranks], values


def uphold_unanimity(fused: Floats, unanimous: Ints) -> Floats:
    """Where all who voted agree and their class does not lead, swap its score with the leader's, in place."""
    rows = np.flatnonzero(unanimous != NO_VOTE)
    agreed, leader = unanimous[rows], fused.argmax(axis=1)[rows]
    fused[rows, agreed], fused[rows, leader] = fused[rows, leader], fused[rows, agreed]
    return fused

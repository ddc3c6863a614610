"""Between per-class rankings and labels: average precision, validation items, and the label rule."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from latefusion.arrays import Bools, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.truth import parse_truth

TUNING_ITEMS = 1000
TUNING_ITEMS_PER_CLASS = 20


def average_precisions(relevant: Bools, scores: Floats, depth: int | None = None) -> Floats:
    """(C,): each class's average precision, or NaN where no item is relevant. Tied items count as one step.

    With `depth`, relevant items ranked lower than that count as never found.
    """
    ranks = rankdata(-scores, method="max", axis=0)
    hits = rankdata(np.where(relevant, -scores, np.inf), method="max", axis=0)
    depth = len(scores) if depth is None else depth
    possible = relevant.sum(axis=0)
    first_ranks = rankdata(-scores, method="min", axis=0)
    within = np.clip((depth + 1 - first_ranks) / (ranks + 1 - first_ranks), 0, 1)  # of a tie cut by depth
    total = (relevant * within * hits / ranks).sum(axis=0)
    return np.divide(total, possible, out=np.full(len(total), np.nan), where=possible > 0)


def mean_average_precision(relevant: Bools, scores: Floats) -> float:
    return float(np.nanmean(average_precisions(relevant, scores)))


def tuning_items(batch: Predictions, y: Any, *, missing: Any) -> tuple[Ints, Bools]:
    """The positions of the labelled items, thinned evenly if there are many, and their (k, C) relevance."""
    if np.ndim(y) == 2:
        matrix = np.asarray(y)
        if (
            matrix.shape != (len(batch), batch.n_classes)
            or not np.isin(matrix, (0, 1)).all()
            or not matrix.any()
        ):
            raise InputError(
                f"A matrix y must hold 0 or 1 for each of {len(batch)} items and {batch.n_classes} classes, "
                f"with at least one 1; its shape is {matrix.shape}."
            )
        items, relevant = np.arange(len(batch)), matrix.astype(bool)
    else:
        truth = parse_truth(y, batch, missing=missing, fixed_classes=True)[1]
        items = np.flatnonzero(truth != NO_VOTE)
        relevant = truth[items, None] == np.arange(batch.n_classes)
    wanted = max(TUNING_ITEMS, TUNING_ITEMS_PER_CLASS * batch.n_classes)
    if len(items) <= wanted:
        return items, relevant
    # Every so many items by the rank of their true class: easy and hard ones alike, in any input order.
    assert batch.raw_scores is not None
    standing = np.zeros((2, len(items)))
    for column in range(batch.n_classes):
        ranks = np.nansum(rankdata(batch.raw_scores[items, :, column], axis=0, nan_policy="omit"), axis=1)
        standing += [ranks**2, ranks * relevant[:, column]]
    kept = np.lexsort(standing)[np.linspace(0, len(items) - 1, wanted).round().astype(np.intp)]
    return items[kept], relevant[kept]


def label_scores(ranking: Floats, batch: Predictions) -> Floats:
    """(n, C): each fused rank, read off the quantiles of all the models' probabilities for that class."""
    probabilities = np.empty((batch.n_classes, int(batch.present.sum())), np.float32)
    filled = 0
    for _, chunk in batch.chunks():
        voted = chunk.probabilities()[chunk.present]
        probabilities[:, filled : filled + len(voted)] = voted.T
        filled += len(voted)
    probabilities.sort(axis=1)
    places = (rankdata(ranking, axis=0).T - 0.5) / len(ranking) * filled - 0.5
    positions = np.arange(filled)
    return np.column_stack(
        [np.interp(at, positions, pool) for at, pool in zip(places, probabilities, strict=True)]
    )

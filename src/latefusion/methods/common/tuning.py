"""Choosing an option from a grid by cross-validation, whatever the order of the items."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.truth import parse_truth
from latefusion.methods.common.decision import best_classes
from latefusion.methods.common.option_checks import check_number

N_FOLDS = 5
SEED = 0


def as_grid(name: str, value: Any, **bounds: float) -> list[float]:
    """An option that is a number or a sequence of them, as distinct numbers in ascending order."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    values = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{name} is an empty grid. Give a number, or several to choose from.")
    for number in values:
        check_number(name, number, **bounds)
    return sorted(set(map(float, values)))


def labelled_items(model: Any, predictions: Any, y: Any) -> tuple[Predictions, Ints]:
    """The items that have a true label, and those labels, read as `model.fit` would. `model` is unchanged."""
    if y is None:
        raise InputError("Tuning needs true labels: call tune(predictions, y).")
    batch, truth = model._checked(predictions, y)
    if truth is None:
        fixed = batch.has_scores or model.classes is not None
        batch, truth = parse_truth(y, batch, missing=model.missing, fixed_classes=fixed)
    labelled = truth != NO_VOTE
    return (batch, truth) if labelled.all() else (batch[labelled], truth[labelled])


def stratified_folds(batch: Predictions, truth: Ints) -> list[tuple[Ints, Ints]]:
    """The positions of the training and the held-out items of each fold.

    Each class is shuffled and dealt out in turn, so a class of three items is held out in three folds.
    Fewer than five items give one fold each, and a single item gives none.
    """
    if len(batch) < 2:
        return []
    order, class_rank = content_order(batch, truth)
    order = np.random.default_rng(SEED).permutation(order)
    order = order[np.argsort(class_rank[truth[order]], kind="stable")]
    folds = np.arange(len(order)) % N_FOLDS
    return [(order[folds != fold], order[folds == fold]) for fold in range(min(N_FOLDS, len(order)))]


def count_right(fused: Floats, unanimous: Ints, truth: Ints, class_votes: Ints) -> int:
    """How many items `predict` would label correctly from these fused scores."""
    return int((np.where(unanimous == NO_VOTE, best_classes(fused, class_votes), unanimous) == truth).sum())


def best_of(grid: list[float], n_right: Ints) -> float:
    """The value with most held-out items right. A tie goes to the smallest."""
    return grid[int(n_right.argmax())]


def content_order(batch: Predictions, truth: Ints) -> tuple[Ints, Ints]:
    """The items sorted by what the models said of them, and a rank for each class.

    Models and classes are ranked by their results, so that their order and names matter only in a tie.
    """
    support, energy = np.zeros((2, len(batch), batch.n_models))
    right = batch.votes == truth[:, None]
    if batch.has_scores:
        for rows, chunk in batch.chunks():
            scores = chunk.scores()
            support[rows] = scores[np.arange(len(chunk)), :, truth[rows]]
            energy[rows] = np.square(scores).sum(axis=2)
    models = np.lexsort([np.sort(support, axis=0).sum(axis=0), batch.present.sum(axis=0), right.sum(axis=0)])

    best_support = np.full(batch.n_classes, -np.inf)
    np.maximum.at(best_support, truth, support.max(axis=1))
    hits = np.bincount(truth, right.sum(axis=1), batch.n_classes)
    sizes = np.bincount(truth, minlength=batch.n_classes)
    class_rank = np.argsort(np.lexsort([best_support, batch.class_votes(), hits, sizes]))

    votes = np.append(class_rank, NO_VOTE)[batch.votes]
    keys = [*energy.T[models], *votes.T[models], *support.T[models], class_rank[truth]]
    return np.lexsort(keys), class_rank

"""The one grid search, and the folds and the metric that a search is handed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.folds import draw_folds, fold_splits
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.common.option_checks import check_number
from latefusion.progress import progress

N_FOLDS = 5
SEED = 0

T = TypeVar("T")
Splits = Sequence[tuple[Ints, Ints]]
# metric(truth, labels, probabilities, scores), where higher is better. Classes are positions.
Merit = Callable[[Array, Array, Floats | None, Floats | None], float]


class Answer(NamedTuple):
    """What one candidate of a grid says of some items."""

    labels: Array
    probabilities: Floats | None = None
    scores: Floats | None = None


def search(
    candidates: Sequence[T], answers: Iterable[Answer], truth: Array, metric: Merit | None = None
) -> T:
    """The candidate whose answer does best, by accuracy unless a metric is given. Of equals, the first.

    `answers` has one for each candidate, and is not read if there is no choice.
    """
    if len(candidates) == 1:
        return candidates[0]
    merits = [metric(truth, *answer) if metric else np.mean(answer.labels == truth) for answer in answers]
    return candidates[int(np.argmax(np.nan_to_num(merits, nan=-np.inf)))] if merits else candidates[0]


def out_of_fold(splits: Splits, answer_fold: Callable[[Ints, Ints], Iterable[Answer]]) -> Iterator[Answer]:
    """Each candidate's answer for all the items, from `answer_fold(train, held_out)`.

    That gives every candidate's answer for one fold, so that one solution can start the next.
    """
    by_fold = [list(answer_fold(train, held_out)) for train, held_out in progress(splits, "Folds")]
    for parts in zip(*by_fold, strict=True):
        order = np.argsort(np.concatenate([held_out for _, held_out in splits]))
        fields = zip(*parts, strict=True)
        yield Answer(*(None if field[0] is None else np.concatenate(field)[order] for field in fields))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Validation:
    """How a method may try itself on its labelled items: what `fit` and `tune` were handed."""

    groups: Array | None = None
    folds: Array | None = None
    metric: Merit | None = None

    def __getitem__(self, items: Any) -> Self:
        groups, folds = (None if part is None else part[items] for part in (self.groups, self.folds))
        return replace(self, groups=groups, folds=folds)

    def splits(self, batch: Predictions, truth: Ints) -> Splits:
        """The folds that were handed over, or else five that do not depend on the order of the items."""
        order, class_rank = content_order(batch, truth)
        if self.folds is None:
            rng = np.random.default_rng(SEED)
            folds = draw_folds(class_rank[truth[order]], N_FOLDS, rng, self[order].groups)
        else:
            folds = self.folds[order]
        return [(order[train], order[held_out]) for train, held_out in fold_splits(folds)]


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

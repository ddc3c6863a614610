"""The metrics' formulas, each with every item's influence on its value.

An item's influence is the derivative of the metric by that item's weight. The sum of their squares is the
metric's variance (the delta method), so intervals and paired tests need no resampling.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Floats  # (n,), summing to zero
    most_items: float  # the most independent items that the value can be worth


def mean_of(values: Floats) -> Estimate:
    mean = float(values.mean())
    return Estimate(mean, (values - mean) / len(values), len(values))


def mean_over_classes(
    measure: Callable[[Bools, Array], Estimate | None], columns: Iterable[tuple[Bools, Array]]
) -> Estimate:
    """Each class against the rest. `measure` gives None for a class on which it is undefined."""
    count, value, inverse_items = 0, 0.0, 0.0
    influence = np.zeros(1)
    for relevant, answer in columns:
        if estimate := measure(relevant, answer):
            count, value = count + 1, value + estimate.value
            influence = influence + estimate.influence
            inverse_items += 1 / estimate.most_items
    if not count:
        raise InputError("needs true labels of at least two classes")
    return Estimate(value / count, influence / count, count**2 / inverse_items)


def balanced_accuracy(truth: Ints | Bools, labels: Array) -> Estimate:
    """The mean recall of the classes that occur in `truth`."""
    _, classes, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    right = labels == truth
    recalls = np.bincount(classes, right) / sizes
    influence = (right - recalls[classes]) / sizes[classes] / len(sizes)
    return Estimate(float(recalls.mean()), influence, len(sizes) ** 2 / float((1 / sizes).sum()))


def macro_f1(truth: Ints, labels: Ints) -> Estimate:
    """The mean F1 of the classes that are true or predicted. A label of -1 predicts none."""
    right, answered = labels == truth, labels >= 0
    n_classes = max(truth.max(), labels.max()) + 1
    mentions = np.bincount(np.concatenate([truth, labels[answered]]), minlength=n_classes)
    n_seen, weights = np.count_nonzero(mentions), 1 / np.maximum(mentions, 1)
    f1 = 2 * np.bincount(truth, right, n_classes) * weights
    influence = (2 * right - f1[truth]) * weights[truth] - answered * (f1 * weights)[labels]
    return Estimate(
        float(f1.sum()) / n_seen, influence / n_seen, n_seen**2 / float(weights[mentions > 0].sum())
    )


def f1_of_class(relevant: Bools, chosen: Bools) -> Estimate | None:
    mentions = relevant.astype(int) + chosen
    if not (total := int(mentions.sum())):
        return None
    hits = 2 * (relevant & chosen)
    f1 = float(hits.sum()) / total
    return Estimate(f1, (hits - f1 * mentions) / total, total)


def auc_of_class(relevant: Bools, scores: Floats) -> Estimate | None:
    """The chance that a relevant item outscores another, a tie counting half (DeLong et al., 1988)."""
    inside, outside = scores[relevant], scores[~relevant]
    if not len(inside) or not len(outside):
        return None
    beaten = _share_below(inside, outside)
    auc, influence = float(beaten.mean()), np.empty(len(scores))
    influence[relevant] = (beaten - auc) / len(inside)
    influence[~relevant] = (1 - _share_below(outside, inside) - auc) / len(outside)
    return Estimate(auc, influence, 4 / (1 / len(inside) + 1 / len(outside)))


def average_precision_of_class(relevant: Bools, scores: Floats) -> Estimate | None:
    """The mean precision at each relevant item's score. Tied items count as one step."""
    levels, at_level = np.unique(scores[relevant], return_counts=True)
    if not (total := int(at_level.sum())):
        return None
    reached = np.searchsorted(levels, scores, "right")  # how many of the levels each item is retrieved at
    retrieved = np.bincount(reached)[:0:-1].cumsum()[::-1]
    precisions = at_level[::-1].cumsum()[::-1] / retrieved
    average = float(precisions @ at_level) / total
    # An item changes the precision at every level that retrieves it, and a relevant one adds its own.
    steps = at_level / retrieved
    raised, lowered = (np.append(0, part.cumsum())[reached] for part in (steps, steps * precisions))
    influence = relevant * (precisions[reached - 1] - average + raised) - lowered
    return Estimate(average, influence / total, total)


def _share_below(values: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    return (np.searchsorted(others, values) + np.searchsorted(others, values, "right")) / (2 * len(others))

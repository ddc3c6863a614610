"""A metric, its interval and paired differences, over one split or several.

Repeats share items. So an interval counts the items of one repeat alone, and in a paired test an item is one
unit however often it recurs.
"""

import math
from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.evaluation import intervals
from latefusion.evaluation.influence import Estimate


@dataclass(frozen=True)
class Marks:
    """Which test items a method got right, in each repeat."""

    items: list[Ints]  # positions in the dataset
    right: list[Bools]

    @property
    def accuracies(self) -> list[float]:
        return [100 * float(right.mean()) for right in self.right]

    def summary(self) -> dict[str, float]:
        """In per cent, with Wilson's interval."""
        n_test = len(self.right[0])
        low, high = intervals.accuracy_interval(float(np.mean(self.accuracies)) / 100 * n_test, n_test)
        return _summary("accuracy", self.accuracies, 100 * low, 100 * high, n_test)

    def against(self, other: "Marks") -> dict[str, float]:
        """The difference in points, its 95% interval, and its exact p-value."""
        items = _shared_items(self.items, other.items)
        gains = np.concatenate(self.right).astype(int) - np.concatenate(other.right)
        effects = np.bincount(items, gains - gains.mean()) / len(gains)
        # One more win and one more loss, so that methods that seldom differ get a width (Bonett and Price).
        variance = effects @ effects + 2 / len(self.right[0]) ** 2
        p_value = sign_flip_p_value(np.bincount(items, gains).astype(int))
        return _difference(100 * float(gains.mean()), 100 * intervals.Z_95 * math.sqrt(variance), p_value)


@dataclass(frozen=True)
class Estimates:
    """Any other metric in each repeat, with the methods of `Marks`."""

    name: str
    items: list[Ints]
    repeats: list[Estimate]
    is_share: bool  # from 0 to 1; otherwise a mean of losses, from 0 up
    scale: float = 1

    @property
    def values(self) -> Floats:
        return np.array([repeat.value for repeat in self.repeats])

    @property
    def most_items(self) -> float:
        return float(np.mean([repeat.most_items for repeat in self.repeats]))

    def summary(self) -> dict[str, float]:
        mean, n_test = float(self.values.mean()), len(self.items[0])
        variance = float(np.mean([repeat.influence @ repeat.influence for repeat in self.repeats]))
        if self.is_share:
            low, high = intervals.share_interval(mean, variance, self.most_items)
        elif mean > 0:
            # Losses are skewed, so the interval is symmetric in their mean's logarithm.
            factor = math.exp(intervals.Z_95 * math.sqrt(variance) / mean)
            low, high = mean / factor, mean * factor
        else:
            low, high = intervals.accuracy_interval(0, n_test)  # the share that may yet lose one unit
        return _summary(
            self.name, list(self.scale * self.values), self.scale * low, self.scale * high, n_test
        )

    def against(self, other: "Estimates") -> dict[str, float]:
        """The difference, with Student's 95% interval and test on the items' influences."""
        items = _shared_items(self.items, other.items)
        gains = [own.influence - its.influence for own, its in zip(self.repeats, other.repeats, strict=True)]
        effects = np.bincount(items, np.concatenate(gains)) / len(gains)
        difference = float((self.values - other.values).mean())
        # The second term keeps a gain that is the same on each of a few items from looking certain.
        variance = float(effects @ effects) + difference**2 / min(self.most_items, other.most_items)
        degrees = intervals.degrees_of_freedom(effects)
        margin = intervals.student_margin(variance, degrees)
        p_value = intervals.student_p_value(difference, variance, degrees)
        return _difference(self.scale * difference, self.scale * margin, p_value)


def sign_flip_p_value(gains: Ints) -> float:
    """The exact two-sided chance of so large a total if each gain's sign were a coin toss.

    With gains of -1, 0 and 1 this is McNemar's exact test.
    """
    chances = np.ones(1)  # of each sum of the gains that come up positive
    for size, count in zip(*np.unique(np.abs(gains[gains != 0]), return_counts=True), strict=True):
        log_factorials = np.array([math.lgamma(heads + 1) for heads in range(count + 1)])
        of_this_size = np.zeros(size * count + 1)
        of_this_size[::size] = np.exp(
            log_factorials[-1] - log_factorials - log_factorials[::-1] - count * math.log(2)
        )
        chances = np.convolve(chances, of_this_size)
    smaller_side = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum() / chances.sum()))


def _shared_items(first: list[Ints], second: list[Ints]) -> Ints:
    items = np.concatenate(first)
    if not np.array_equal(items, np.concatenate(second)):
        raise ValueError("A paired test needs the same items, in the same order.")
    return items


def _summary(name: str, values: list[float], low: float, high: float, n_test: int) -> dict[str, float]:
    return {
        name: float(np.mean(values)),
        "spread": float(np.std(values, ddof=1)) if len(values) > 1 else np.nan,
        "low": low,
        "high": high,
        "repeats": len(values),
        "test_items": n_test,
    }


def _difference(difference: float, margin: float, p_value: float) -> dict[str, float]:
    return {
        "difference": difference,
        "p_value": p_value,
        "difference_low": difference - margin,
        "difference_high": difference + margin,
    }

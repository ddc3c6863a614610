"""A metric, its interval and paired differences, over one split or several.

Repeats share items. So an interval counts the items of one repeat alone, and in a paired test an item is one
unit however often it recurs. Where items come in groups, such as a patient's, each group is the unit.
"""

import math
from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.evaluation import intervals
from latefusion.evaluation.influence import Estimate, mean_of

NO_VARIANCE = 1e-20  # but for rounding
WIDEST_LOG_FACTOR = 10  # two groups of very unequal size would overflow


@dataclass(frozen=True)
class Marks:
    """Which test items a method got right, in each repeat."""

    items: list[Ints]  # positions in the dataset
    right: list[Bools]
    groups: list[Array] | None = None  # the group of each of `items`

    @property
    def accuracies(self) -> list[float]:
        return [100 * float(right.mean()) for right in self.right]

    def summary(self) -> dict[str, float]:
        """In per cent, with Wilson's interval."""
        n_test, share = len(self.right[0]), float(np.mean(self.accuracies)) / 100
        if groups := _real_groups(self.groups):
            variance, most_items = _grouped([mean_of(1.0 * right) for right in self.right], groups)
            low, high = intervals.share_interval(share, variance, most_items)
        else:
            low, high = intervals.accuracy_interval(share * n_test, n_test)
        return _summary("accuracy", self.accuracies, 100 * low, 100 * high, n_test)

    def against(self, other: "Marks") -> dict[str, float]:
        """The difference in points, its 95% interval, and its exact p-value."""
        units, grouped = _units(self, other)
        gains = np.concatenate(self.right).astype(int) - np.concatenate(other.right)
        effects = np.bincount(units, gains - gains.mean()) / len(gains)
        variance = effects @ effects
        if grouped:
            variance *= intervals.widening(np.bincount(units))
        # One more win and one more loss, so that methods that seldom differ get a width (Bonett and Price).
        variance += 2 / len(self.right[0]) ** 2
        p_value = sign_flip_p_value(np.bincount(units, gains).astype(int))
        return _difference(100 * float(gains.mean()), 100 * intervals.Z_95 * math.sqrt(variance), p_value)


@dataclass(frozen=True)
class Estimates:
    """Any other metric in each repeat, with the methods of `Marks`."""

    name: str
    items: list[Ints]
    repeats: list[Estimate]
    is_share: bool  # from 0 to 1; otherwise a mean of losses, from 0 up
    scale: float = 1
    groups: list[Array] | None = None

    @property
    def values(self) -> Floats:
        return np.array([repeat.value for repeat in self.repeats])

    @property
    def most_items(self) -> float:
        return float(np.mean([repeat.most_items for repeat in self.repeats]))

    def summary(self) -> dict[str, float]:
        mean, n_test = float(self.values.mean()), len(self.items[0])
        if groups := _real_groups(self.groups):
            variance, most_items = _grouped(self.repeats, groups)
        else:
            variance = float(np.mean([repeat.influence @ repeat.influence for repeat in self.repeats]))
            most_items = self.most_items
        if self.is_share:
            low, high = intervals.share_interval(mean, variance, most_items)
        elif mean > 0:
            # Losses are skewed, so the interval is symmetric in their mean's logarithm.
            factor = math.exp(min(intervals.Z_95 * math.sqrt(variance) / mean, WIDEST_LOG_FACTOR))
            low, high = mean / factor, mean * factor
        else:
            low, high = intervals.accuracy_interval(0, most_items)  # the share that may yet lose one unit
        return _summary(
            self.name, list(self.scale * self.values), self.scale * low, self.scale * high, n_test
        )

    def against(self, other: "Estimates") -> dict[str, float]:
        """The difference, with Student's 95% interval and test on the influences of the items or groups."""
        units, grouped = _units(self, other)
        gains = [own.influence - its.influence for own, its in zip(self.repeats, other.repeats, strict=True)]
        effects = np.bincount(units, np.concatenate(gains)) / len(gains)
        difference = float((self.values - other.values).mean())
        variance, degrees = float(effects @ effects), intervals.degrees_of_freedom(effects)
        if grouped:
            n_groups = intervals.effective_count(np.bincount(units))
            if n_groups == 1:
                return _difference(self.scale * difference, math.nan, 1.0)
            variance, degrees = variance * n_groups / (n_groups - 1), min(degrees, max(n_groups - 1, 1))
        # This term keeps a gain that is the same on each of a few items from looking certain.
        variance += difference**2 / min(self.most_items, other.most_items)
        margin = intervals.student_margin(variance, degrees)
        p_value = intervals.student_p_value(difference, variance, degrees)
        return _difference(self.scale * difference, self.scale * margin, p_value)


def sign_flip_p_value(gains: Ints) -> float:
    """The exact two-sided chance of so large a total if each gain's sign were a coin toss.

    With gains of -1, 0 and 1 this is McNemar's exact test.
    """
    from scipy.special import bdtr  # scipy.stats would take a second to import

    smaller_side = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    chances = np.ones(1)  # of each sum of the gains that come up positive, as far as the smaller side
    for size, count in zip(*np.unique(np.abs(gains[gains != 0]), return_counts=True), strict=True):
        of_this_size = np.zeros(size * count + 1)
        of_this_size[::size] = np.diff(bdtr(np.arange(count + 1), count, 0.5), prepend=0)
        chances = np.convolve(chances, of_this_size)[: smaller_side + 1]
    return min(1.0, 2 * float(chances.sum()))


def _real_groups(groups: list[Array] | None) -> list[Array] | None:
    """None if every item is a group of its own."""
    return groups if any(len(np.unique(one)) < len(one) for one in groups or ()) else None


def _grouped(repeats: list[Estimate], groups: list[Array]) -> tuple[float, float]:
    """A repeat's variance from its groups' summed influences, and the most items that it can be worth."""
    found = []
    for repeat, of_item in zip(repeats, groups, strict=True):
        _, units, sizes = np.unique(of_item, return_inverse=True, return_counts=True)
        effects = np.bincount(units, repeat.influence)
        found.append((float(effects @ effects), intervals.widening(sizes), repeat.most_items, len(sizes)))
    variance, widening, most_items, n_groups = np.mean(found, axis=0).tolist()
    # Groups that all score the same do not show how alike their items are, so each counts as one item.
    worth = (
        most_items / widening
        if variance > NO_VARIANCE and np.isfinite(widening)
        else min(most_items, n_groups)
    )
    return variance * widening, worth


def _units(first: Marks | Estimates, second: Marks | Estimates) -> tuple[Ints, bool]:
    """What a paired test counts, as a number for each item of each repeat, and whether those are groups."""
    items = np.concatenate(first.items)
    if not np.array_equal(items, np.concatenate(second.items)):
        raise ValueError("A paired test needs the same items, in the same order.")
    if groups := _real_groups(first.groups):
        return np.unique(np.concatenate(groups), return_inverse=True)[1], True
    return items, False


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

"""Accuracy, its interval and paired differences, over one split or several."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from latefusion.arrays import Bools, Ints
from latefusion.evaluation.intervals import accuracy_interval


@dataclass(frozen=True)
class Marks:
    """Which test items a method got right, in each repeat."""

    items: list[Ints]  # positions in the dataset
    right: list[Bools]

    @property
    def accuracies(self) -> list[float]:
        return [100 * float(right.mean()) for right in self.right]

    def summary(self) -> dict[str, float]:
        """In per cent. Repeats share items, so the interval counts those of one repeat alone."""
        mean, n_test = float(np.mean(self.accuracies)), len(self.right[0])
        low, high = accuracy_interval(mean / 100 * n_test, n_test)
        return {
            "accuracy": mean,
            "spread": float(np.std(self.accuracies, ddof=1)) if len(self.right) > 1 else np.nan,
            "low": 100 * low,
            "high": 100 * high,
            "repeats": len(self.right),
            "test_items": n_test,
        }

    def against(self, other: "Marks") -> dict[str, float]:
        """The difference in points, and its p-value. An item is one unit however often it recurs."""
        gains = np.concatenate(self.right).astype(int) - np.concatenate(other.right)
        net = np.bincount(np.concatenate(self.items), gains).astype(int)
        return {"difference": 100 * float(gains.mean()), "p_value": sign_flip_p_value(net)}


def sign_flip_p_value(gains: Ints) -> float:
    """The exact two-sided chance of so large a total if each gain's sign were a coin toss.

    With gains of -1, 0 and 1 this is McNemar's exact test.
    """
    chances = np.ones(1)  # of each sum of the gains that come up positive
    for size, count in zip(*np.unique(np.abs(gains[gains != 0]), return_counts=True), strict=True):
        of_this_size = np.zeros(size * count + 1)
        of_this_size[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = np.convolve(chances, of_this_size)
    smaller_side = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))

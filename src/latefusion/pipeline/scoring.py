"""Accuracy, its interval and paired differences, over one split or several."""

from dataclasses import dataclass

import numpy as np

from latefusion.arrays import Bools, Ints
from latefusion.statistics import accuracy_interval, paired_p_value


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
        """The difference in points, and an exact sign test that counts an item once however often it recurs.

        With one repeat this is McNemar's exact test.
        """
        gains = np.concatenate(self.right).astype(int) - np.concatenate(other.right)
        net = np.bincount(np.concatenate(self.items), gains)
        return {"difference": 100 * float(gains.mean()), "p_value": paired_p_value(net > 0, net < 0)}

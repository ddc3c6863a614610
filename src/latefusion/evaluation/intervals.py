"""How far an accuracy, or a difference between two, can be trusted."""

import math

import numpy as np
from scipy import stats

from latefusion.arrays import Bools

Z_95 = float(stats.norm.ppf(0.975))


def accuracy_interval(correct: float, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, as shares. `correct` may be fractional, as when a tie is shared."""
    if not 0 <= correct <= total:
        raise ValueError(f"{correct} right answers out of {total} is not an accuracy.")
    centre = correct + Z_95**2 / 2
    spread = Z_95 * math.sqrt(correct * (total - correct) / max(total, 1) + Z_95**2 / 4)
    low, high = (centre - spread) / (total + Z_95**2), (centre + spread) / (total + Z_95**2)
    return (low if correct > 0 else 0.0), (high if correct < total else 1.0)


def paired_p_value(first_right: Bools, second_right: Bools) -> float:
    """McNemar's exact two-sided test that two methods, scored on the same items, are equally accurate."""
    first, second = np.asarray(first_right, bool), np.asarray(second_right, bool)
    if first.shape != second.shape:
        raise ValueError(f"A paired test needs the same items, not {first.shape} and {second.shape}.")
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return min(1.0, 2 * float(stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))

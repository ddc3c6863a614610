"""How far a share, or a sum of the items' effects, can be trusted."""

import math
from statistics import NormalDist

import numpy as np

from latefusion.arrays import Floats, Ints

Z_95 = NormalDist().inv_cdf(0.975)


def accuracy_interval(correct: float, total: float) -> tuple[float, float]:
    """Wilson's 95% interval, as shares. `correct` may be fractional, as when a tie is shared."""
    if not 0 <= correct <= total:
        raise ValueError(f"{correct} right answers out of {total} is not an accuracy.")
    centre = correct + Z_95**2 / 2
    spread = Z_95 * math.sqrt(correct * (total - correct) / max(total, 1) + Z_95**2 / 4)
    low, high = (centre - spread) / (total + Z_95**2), (centre + spread) / (total + Z_95**2)
    return (low if correct > 0 else 0.0), (high if correct < total else 1.0)


def share_interval(share: float, variance: float, most_items: float) -> tuple[float, float]:
    """Wilson's interval for as many coin tosses as would have this variance (Korn and Graubard, 1998).

    `most_items` caps that number, since a few items that are all right show no variance at all.
    """
    share = min(max(share, 0.0), 1.0)
    spread = share * (1 - share)
    n_items = min(spread / variance, most_items) if spread > 0 and variance > 0 else most_items
    return accuracy_interval(share * n_items, n_items)


def degrees_of_freedom(effects: Floats) -> float:
    """Satterthwaite's, for the variance `sum(effects**2)`: few if a few items make up most of it."""
    squares = np.square(effects)
    if not squares.any():
        return max(len(effects) - 1, 1)
    squares /= squares.sum()
    return max(min(2 / float(squares @ squares), len(effects)) - 1, 1)


def effective_count(sizes: Ints) -> float:
    """How many groups of one size the groups of these sizes are worth (Kish)."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def widening(sizes: Ints) -> float:
    """The factor on a variance among few groups with which a normal interval is Student's. NaN for one."""
    count = effective_count(sizes)
    return (student_margin(count / (count - 1), max(count - 1, 1)) / Z_95) ** 2 if count > 1 else math.nan


def student_margin(variance: float, degrees: float) -> float:
    """Half the width of Student's 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975)) * math.sqrt(variance)


def student_p_value(difference: float, variance: float, degrees: float) -> float:
    from scipy.special import stdtr

    return 2 * float(stdtr(degrees, -abs(difference) / math.sqrt(variance))) if variance else 1.0

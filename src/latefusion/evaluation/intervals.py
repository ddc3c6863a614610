"""How far an accuracy can be trusted."""

import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)


def accuracy_interval(correct: float, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, as shares. `correct` may be fractional, as when a tie is shared."""
    if not 0 <= correct <= total:
        raise ValueError(f"{correct} right answers out of {total} is not an accuracy.")
    centre = correct + Z_95**2 / 2
    spread = Z_95 * math.sqrt(correct * (total - correct) / max(total, 1) + Z_95**2 / 4)
    low, high = (centre - spread) / (total + Z_95**2), (centre + spread) / (total + Z_95**2)
    return (low if correct > 0 else 0.0), (high if correct < total else 1.0)

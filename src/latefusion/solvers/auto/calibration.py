"""How sharp a model's scores should be, judged against a consensus."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from latefusion.arrays import Floats
from latefusion.solvers.auto.probabilities import as_probabilities

# The prior on a slope: typical of a classifier's standard scores, and worth a few items.
USUAL_SLOPE = 2.0
SLOPE_STIFFNESS = 2.0
POWER_STEPS = 10


def sharpened(chances: Floats, power: float) -> Floats:
    return chances if power == 1 else as_probabilities(power * np.log(chances))


def next_sharpness(target: Floats, chances: Floats, power: float) -> float:
    """Towards the power of `chances`, at least 1, that best predicts `target`."""
    logs = np.log(chances)
    logs -= logs.max(axis=1, keepdims=True)
    if power == 1:  # start from the scale of the logarithms, which may be tiny
        power = max(1, -1 / min(logs.mean(), -1e-9))
    return max(1, power * next_slope(target, power * logs, 1, 1))


def best_power(target: Floats, chances: Floats) -> float:
    """The power of `chances`, at least 1, that best predicts `target`."""
    logs, power = np.log(chances), 1.0
    for _ in range(POWER_STEPS):
        power = max(1, next_slope(target, logs, power, 1))
    return power


def next_slope(target: Floats, scores: Floats, slope: float, usual: float = USUAL_SLOPE) -> float:
    """A Newton step towards the slope, at least 0, at which softmax(slope x scores) best fits `target`."""
    chances = as_probabilities(slope * scores)
    chances *= scores
    means = chances @ np.ones(scores.shape[1])
    curvature = np.vdot(chances, scores) - means @ means + SLOPE_STIFFNESS
    gradient = np.vdot(target, scores) - means.sum() + SLOPE_STIFFNESS * (usual - slope)
    reach = 0.5 * slope + 0.3
    return max(float(slope + np.clip(gradient / curvature, -reach, reach)), 0)


@cache
def accuracy_curve(n_classes: int) -> tuple[Floats, Floats]:
    """Accuracies, and the lead of the true class that gives each when scores have unit normal noise."""
    leads = np.linspace(0, 8, 81)
    noise = ndtri((np.arange(200) + 0.5) / 200)
    return (ndtr(noise + leads[:, None]) ** (n_classes - 1)).mean(axis=1), leads

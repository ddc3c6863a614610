"""Unbalanced classes on scores. A trained model already leans towards large classes, so that is measured."""

import numpy as np

from latefusion.arrays import Floats
from latefusion.solvers.auto.confusion import normalise

# Weak models' habits alone can make a class look twice as large, or half as large, as it is.
IGNORED_IMBALANCE = np.log(2)
STIFFNESS = 5.0
NEWTON_STEPS = 5


def evident_imbalance(log_sizes: Floats) -> Floats:
    """Log class sizes relative to the median class, less what could be an illusion."""
    relative = log_sizes - np.quantile(log_sizes, 0.5, method="lower")
    return relative * (1 - IGNORED_IMBALANCE**2 / np.maximum(relative**2, IGNORED_IMBALANCE**2))


def fit_lean(posterior: Floats, scores: Floats, slope: float, log_sizes: Floats) -> tuple[float, float]:
    """The slope and lean at which softmax(slope x scores + (1 - lean) log_sizes) best predicts the posterior.

    `posterior` and `scores` are (n, C). The lean is 1 for scores that hold the class sizes already, and 0 for
    plain likelihoods.
    """
    features = np.stack(np.broadcast_arrays(scores, -log_sizes))
    wanted = np.einsum("kic,ic->k", features, posterior)
    start = np.array([slope, 0.0])
    point = start.copy()
    for _ in range(NEWTON_STEPS):
        chances = np.tensordot(point, features, 1) + log_sizes
        normalise(chances)
        weighted = features * chances
        means = weighted.sum(axis=2)
        curvature = np.einsum("kic,lic->kl", weighted, features) - means @ means.T + STIFFNESS * np.eye(2)
        step = np.linalg.solve(curvature, wanted - means.sum(axis=1) + STIFFNESS * (start - point))
        point += step / max(1, 2 * np.abs(step).max())
    return float(point[0]), float(point[1])

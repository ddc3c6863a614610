"""Forward selection of models, with replacement."""

import numpy as np

from latefusion.arrays import Floats, Ints

TIE = 1e-9


def select_models(chances: Floats, truth: Ints, n_rounds: int) -> Floats:
    """Each model's share of the picks, from probabilities (m, n, C).

    Models that tie share a pick, so their order does not matter.
    """
    picks, total = np.zeros(len(chances)), np.zeros(chances.shape[1:])
    for size in range(1, n_rounds + 1):
        losses = np.array([_loss((total + own) / size, truth) for own in chances])
        tied = losses <= losses.min() + TIE
        picks += tied / tied.sum()
        total += chances[tied].mean(axis=0)
    return picks / n_rounds


def _loss(mean: Floats, truth: Ints) -> float:
    """The items that are wrong, with ties shared, plus a squared error too small to outweigh one."""
    right = mean[np.arange(len(truth)), truth, None]
    tied = np.count_nonzero(mean >= right - TIE, axis=1)
    hits = (right[:, 0] >= mean.max(axis=1) - TIE) / tied
    squared_error = (np.vdot(mean, mean) - 2 * right.sum()) / len(truth)
    return float(squared_error / 100 - hits.sum())

"""Forward selection of models, with replacement."""

import numpy as np

from latefusion.arrays import Floats, Ints

TIE = 1e-9


def select_models(
    chances: Floats, item: Ints, model: Ints, truth: Ints, n_models: int, n_rounds: int
) -> Floats:
    """Each model's share of the picks, from each vote's probabilities (C, votes), item and model.

    Where a model has no vote, it gives all classes alike. Models that tie share a pick, so their order does
    not matter.
    """
    even = 1 / len(chances)
    picks, total = np.zeros(n_models), np.zeros((len(chances), len(truth)))
    leads, true_class = chances - even, truth[item]
    for size in range(1, n_rounds + 1):
        total += even
        # Against a model that never votes, a model changes the loss of its own items alone.
        changes = _losses((total.take(item, axis=1) + leads) / size, true_class, len(truth))
        changes -= _losses(total / size, truth, len(truth))[item]
        losses = np.bincount(model, changes, n_models)
        tied = losses <= losses.min() + TIE
        picks += tied / tied.sum()
        own = tied[model]
        np.add.at(total.T, item[own], leads.T[own] / tied.sum())
    return picks / n_rounds


def _losses(means: Floats, truth: Ints, n_items: int) -> Floats:
    """For each column: less its hit, with ties shared, plus a squared error too small to outweigh one."""
    right = means[truth, np.arange(len(truth))]
    hits = (right >= means.max(axis=0) - TIE) / np.count_nonzero(means >= right - TIE, axis=0)
    squared_errors = np.einsum("ci,ci->i", means, means) - 2 * right
    return squared_errors / (100 * n_items) - hits

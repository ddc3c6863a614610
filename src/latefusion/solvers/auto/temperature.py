"""Softening a posterior until it predicts a model that was left out of it."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from latefusion.arrays import Floats, Ints
from latefusion.solvers.auto.probabilities import LEAST_LOG

HOTTEST = 200.0
LEAST_GAIN = 3.0  # in log-likelihood; less may be chance, as with weak models or only two


def held_out_temperature(rest: Floats, votes: Ints, models: Ints, weights: Floats) -> float:
    """The divisor of the logits, at least 1, under which each vote is best predicted by the other models.

    Row i of `rest` (N, C) holds the logits without `models[i]`, whose vote is `votes[i]`. Each model's
    one-hot votes are regressed on that posterior, with a slope between 0 and 1. If errors are independent, a
    temperature of 1 leaves the least squared error. If models stumble on the same items, a held-out model
    sides with a minority more often than the posterior allows, and the temperature rises to match.
    """
    n_rows, n_classes = rest.shape
    rows = np.arange(n_rows)
    rest = rest - rest.max(axis=1, keepdims=True)
    by_model = sparse.csr_array((weights, (models, rows)))
    totals = np.maximum(by_model.sum(axis=1), 1e-300)
    habits = (
        sparse.coo_array((weights, (models, votes)), (len(totals), n_classes)).toarray() / totals[:, None]
    )
    vote_variance = totals @ (1 - (habits**2).sum(axis=1))

    def loss(log_temperature: float) -> float:
        posterior = np.exp(np.maximum(rest * np.exp(-log_temperature), LEAST_LOG))
        posterior /= (posterior @ np.ones(n_classes))[:, None]
        means = by_model @ posterior / totals[:, None]
        covariance = by_model @ posterior[rows, votes] - totals * (means * habits).sum(axis=1)
        variance = by_model @ np.einsum("ic,ic->i", posterior, posterior) - totals * (means**2).sum(axis=1)
        slopes = np.clip(covariance / np.maximum(variance, 1e-12), 0, 1)
        unexplained = vote_variance - slopes @ (2 * covariance - slopes * variance)
        return float(totals.sum() / 2 * np.log(max(unexplained, 0) + 1) + log_temperature**2 / 2)

    best = minimize_scalar(loss, bounds=(0, np.log(HOTTEST)), method="bounded", options={"xatol": 0.03})
    return float(np.exp(best.x)) if loss(0) - best.fun > LEAST_GAIN else 1.0

"""RCEC and LPBoost solved as the HCMF authors' code solves them: slowly, to time and check ours against."""

import numpy as np
from scipy import optimize, sparse

from latefusion.arrays import Floats, Ints


def rcec_multiplicative(
    target: Floats,
    beta: float,
    lam: float = 0.1,
    gamma: float = 0.01,
    tol: float = 1e-5,
    max_iter: int = 10_000,
) -> tuple[Floats, int]:
    """X and the number of updates, from a random start until |L - X|_F changes by under `tol`, relatively."""
    matrix, previous = np.random.default_rng(0).random(target.shape), 0.0
    for n_iter in range(1, max_iter + 1):
        squares, vectors = np.linalg.eigh(matrix.T @ matrix)
        pull = lam * (vectors / np.sqrt(np.maximum(squares, 0) + gamma)) @ vectors.T
        up = 2 * target + matrix @ np.maximum(-pull, 0)
        down = matrix * (2 + beta / np.linalg.norm(matrix, axis=0)) + matrix @ np.maximum(pull, 0)
        # The floor keeps vanishing entries from becoming denormal numbers, which are very slow.
        matrix = np.maximum(matrix * np.sqrt(up / down), 1e-100)
        residual = float(np.linalg.norm(target - matrix))
        if abs(residual - previous) < tol * previous:
            return matrix, n_iter
        previous = residual
    return matrix, max_iter


def lpboost_whole(scores: Floats, truth: Ints, nu: float) -> tuple[Floats, float]:
    """The weights and soft margin from one linear programme with all n (C - 1) constraints."""
    n_items, n_models, n_classes = scores.shape
    items, rivals = np.nonzero(truth[:, None] != np.arange(n_classes))
    deficits = scores[items, :, rivals].astype(float) - scores[items, :, truth[items]]
    slacks = sparse.coo_array((-np.ones(len(items)), (np.arange(len(items)), items)))
    result = optimize.linprog(
        np.concatenate([np.zeros(n_models), [-1], np.full(n_items, 1 / (nu * n_items))]),
        A_ub=sparse.hstack([sparse.coo_array(np.column_stack([deficits, np.ones(len(items))])), slacks]),
        b_ub=np.zeros(len(items)),
        A_eq=[np.arange(n_models + 1 + n_items) < n_models],
        b_eq=[1],
        bounds=[(0, None)] * n_models + [(None, None)] + [(0, None)] * n_items,
    )
    return result.x[:n_models], -result.fun

"""RCEC and LPBoost solved as their authors do, in dense arithmetic, to check and time ours against."""

import numpy as np
from scipy import optimize, sparse


def one_hot(labels, n_classes):
    return (labels[..., None] == np.arange(n_classes)).reshape(len(labels), -1).astype(float)


def rcec_objective(target, matrix, beta, lam=0.1, gamma=0.01):
    squares = np.maximum(np.linalg.eigvalsh(matrix.T @ matrix), 0)
    penalties = lam * np.sqrt(squares + gamma).sum() + beta * np.linalg.norm(matrix, axis=0).sum()
    return np.square(target - matrix).sum() + penalties


def rcec_multiplicative(target, beta, lam=0.1, gamma=0.01, tol=1e-5, max_iter=10_000):
    """X and the number of updates, from a random start until |L - X|_F changes by under `tol`, relatively."""
    matrix, previous = np.random.default_rng(0).random(target.shape), 0.0
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        squares, vectors = np.linalg.eigh(matrix.T @ matrix)
        inverse_root = (vectors / np.sqrt(np.maximum(squares, 0) + gamma)) @ vectors.T
        up = 2 * target + matrix @ (lam * np.maximum(-inverse_root, 0))
        down = matrix * (2 + beta / np.linalg.norm(matrix, axis=0)) + matrix @ (
            lam * np.maximum(inverse_root, 0)
        )
        # The floor keeps vanishing entries from becoming denormal numbers, which are very slow.
        matrix = np.maximum(matrix * np.sqrt(up / down), 1e-100)
        residual = np.linalg.norm(target - matrix)
        if abs(residual - previous) < tol * previous:
            break
        previous = residual
    return matrix, n_iter


def soft_margin(scores, truth, weights, nu):
    """LP-beta's objective, negated, at these weights: the mean of the lowest nu n margins."""
    fused = weights @ scores.astype(float)
    is_true = truth[:, None] == np.arange(scores.shape[2])
    margins = np.sort(fused[is_true] - np.where(is_true, -np.inf, fused).max(axis=1))
    count = nu * len(truth)
    return np.clip(count - np.arange(len(truth)), 0, 1) @ margins / count


def lpboost_whole(scores, truth, nu):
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

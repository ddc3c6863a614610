"""The objectives of RCEC and LPBoost in dense arithmetic, to check any solver's answer by."""

import numpy as np


def one_hot(labels, n_classes):
    return (labels[..., None] == np.arange(n_classes)).reshape(len(labels), -1).astype(float)


def rcec_objective(target, matrix, beta, lam=0.1, gamma=0.01):
    squares = np.maximum(np.linalg.eigvalsh(matrix.T @ matrix), 0)
    penalties = lam * np.sqrt(squares + gamma).sum() + beta * np.linalg.norm(matrix, axis=0).sum()
    return np.square(target - matrix).sum() + penalties


def soft_margin(scores, truth, weights, nu):
    """LP-beta's objective, negated, at these weights: the mean of the lowest nu n margins."""
    fused = weights @ scores.astype(float)
    is_true = truth[:, None] == np.arange(scores.shape[2])
    margins = np.sort(fused[is_true] - np.where(is_true, -np.inf, fused).max(axis=1))
    count = nu * len(truth)
    return np.clip(count - np.arange(len(truth)), 0, 1) @ margins / count

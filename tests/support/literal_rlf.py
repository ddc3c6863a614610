"""RLF and GRLF in dense arithmetic, with one error matrix and one multiplier for each model."""

import numpy as np


def order_matrices(scores):
    """(m, n, n) from the scores (n, m) of one class. NaN where a model lacks either item."""
    return np.sign(scores.T[:, :, None] - scores.T[:, None, :])


def soft(values, threshold):
    return values - np.clip(values, -threshold, threshold)


def shrink_singular_values(matrix, threshold):
    left, values, right = np.linalg.svd(matrix)
    return (left * soft(values, threshold)) @ right


def poster_algorithm(scores, lam, *, mu=1e-6, rho=1.1, tol=1e-8):
    """T by Algorithm 1 of the poster, which here waits for T to settle, not for rank 2.

    Rank 2 is seldom reached, and the residual alone vanishes too early at a small lambda.
    """
    orders = order_matrices(scores)
    weights = np.where(np.isnan(orders), 0, lam) if np.isnan(scores).any() else lam
    orders = np.nan_to_num(orders)
    errors, multipliers = np.zeros_like(orders), np.zeros_like(orders)
    low_rank = 0
    while True:
        previous = low_rank
        shifted = orders + multipliers / mu
        low_rank = shrink_singular_values((shifted - errors).mean(axis=0), 1 / (len(orders) * mu))
        errors = soft(shifted - low_rank, weights / mu)
        residual = orders - low_rank - errors
        multipliers += mu * residual
        mu = min(rho * mu, 1e10)
        if np.abs(residual).max() < tol and np.abs(low_rank - previous).max() < tol:
            return low_rank


def graph_optimum(scores, lam, gamma, laplacian, steps=1500):
    """GRLF's T by ADMM with a fixed penalty, a copy of T for the nuclear norm, and exact Sylvester steps."""
    orders, mu = order_matrices(scores), lam
    values, vectors = np.linalg.eigh(laplacian)
    divisor = gamma * np.add.outer(values, values) + (len(orders) + 1) * mu
    errors, multipliers = np.zeros_like(orders), np.zeros_like(orders)
    low_rank, copy_multiplier = np.zeros_like(laplacian), np.zeros_like(laplacian)
    for _ in range(steps):
        copy = shrink_singular_values(low_rank + copy_multiplier / mu, 1 / mu)
        errors = soft(orders - low_rank + multipliers / mu, lam / mu)
        target = mu * copy - copy_multiplier + (mu * (orders - errors) + multipliers).sum(axis=0)
        low_rank = vectors @ (vectors.T @ target @ vectors / divisor) @ vectors.T
        multipliers += mu * (orders - low_rank - errors)
        copy_multiplier += mu * (low_rank - copy)
    return low_rank

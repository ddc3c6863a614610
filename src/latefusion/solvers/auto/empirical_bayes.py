"""Shrinking counts towards a simpler model, by as much as their spread allows."""

import numpy as np

from latefusion.arrays import Floats

MOST_PSEUDO_COUNTS = 1e6


def overdispersion(counts: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """For each distribution along the last axis: its chi-square beyond chance, and the most that can be.

    Were the true shares Dirichlet about `expected` with concentration k, the first over the second would
    average 1 / (k + 1).
    """
    totals = counts.sum(axis=-1)
    chi_square = (counts * counts / expected).sum(axis=-1) / np.maximum(totals, 1e-12) - totals
    freedom = counts.shape[-1] - 1
    return chi_square - freedom * np.minimum(totals, 1), freedom * np.maximum(totals - 1, 0)


def pseudo_counts(excess: Floats, most: Floats, least: float = 1.0) -> Floats:
    """The concentration k that `overdispersion` implies."""
    correlation = np.maximum(excess / np.maximum(most, 1), 1 / MOST_PSEUDO_COUNTS)
    return np.maximum(1 / correlation - 1, least)


def class_shares(sizes: Floats) -> Floats:
    """Class sizes as shares, shrunk towards equal shares."""
    equal = np.full(len(sizes), 1 / len(sizes))
    weight = pseudo_counts(*overdispersion(sizes, equal), least=len(sizes))
    return (sizes + weight * equal) / (sizes.sum() + weight)

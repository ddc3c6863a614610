"""Shrinking counts towards a simpler model, by as much as their spread allows."""

import numpy as np

from latefusion.arrays import Floats

MOST_PSEUDO_COUNTS = 1e6
RARE = 6.0  # a class is rare if the largest is this many times its size
INTRUDER_WEIGHT = 10.0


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


def shrunk_accuracies(hits: Floats, n_votes: Floats, shares: Floats, n_classes: int) -> Floats:
    """Accuracies drawn towards their mean, which is drawn a little towards halfway from chance to 1."""
    mean = (shares @ hits + 1 + 1 / n_classes) / (shares @ n_votes + 2)
    excess, most = overdispersion(np.stack([hits, n_votes - hits], axis=1), np.array([mean, 1 - mean]))
    weight = pseudo_counts(shares @ excess + 1, shares @ most, least=2)
    return (hits + weight * mean) / (n_votes + weight)


def shrunk_confusions(counts: Floats, accuracies: Floats, shares: Floats) -> Floats:
    """Each model's P(vote | class), drawn towards the table with its accuracy and evenly spread errors."""
    n_classes = counts.shape[1]
    each_error = (1 - accuracies) / (n_classes - 1)
    table = each_error[:, None, None] + (accuracies - each_error)[:, None, None] * np.eye(n_classes)
    excess, most = (part.sum(axis=1) for part in overdispersion(counts.swapaxes(1, 2), table))
    # A model with few votes borrows the others' degree of unevenness.
    typical = shares / shares.sum()
    weights = pseudo_counts(excess + typical @ excess, most + typical @ most, least=n_classes / 2)
    # Left free, a rare class would turn into the errors that models share on a much larger one.
    sizes = counts.sum(axis=1)
    intruders = np.maximum(sizes.max(axis=1, keepdims=True) - RARE * sizes, 0) * each_error[:, None]
    table *= (weights[:, None] + INTRUDER_WEIGHT * intruders)[:, None]
    table += counts
    table /= table.sum(axis=1, keepdims=True)
    return table

"""Folds for cross-validation."""

import numpy as np

from latefusion.arrays import Ints


def stratified_folds(labels: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each item's fold. Classes are dealt out in turn, so that one with a single item is no obstacle."""
    shuffled = rng.permutation(len(labels))
    folds = np.empty(len(labels), np.intp)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds

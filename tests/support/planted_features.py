"""Seeded features with a planted answer."""

import numpy as np


def blobs(n=120, width=8, n_classes=4, spread=1.0, seed=0):
    """Training features and labels, then test features and labels: one Gaussian blob for each class."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(2 * n) % n_classes
    features = 2 * rng.standard_normal((n_classes, width))[labels]
    features += spread * rng.standard_normal(features.shape)
    return features[:n], labels[:n], features[n:], labels[n:]


def views(widths=(5, 7, 4), **options):
    """As `blobs`, with the features cut into one block for each view."""
    train, labels, test, truth = blobs(width=sum(widths), **options)
    cuts = np.cumsum(widths[:-1])
    return np.split(train, cuts, axis=1), labels, np.split(test, cuts, axis=1), truth

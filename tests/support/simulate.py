"""Seeded predictions with a planted answer."""

import numpy as np


def noisy_labels(n=300, accuracies=(0.8,) * 5, n_classes=4, seed=0, prior=None):
    """Labels (n, m) of independent models that are right with the given chances, and the truth (n,)."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, n, p=prior)
    wrong = (truth[:, None] + rng.integers(1, n_classes, (n, len(accuracies)))) % n_classes
    return np.where(rng.random(wrong.shape) < accuracies, truth[:, None], wrong), truth


def noisy_scores(n=300, strengths=(2.0,) * 5, n_classes=4, seed=0, prior=None, shared=0.0):
    """Logits (n, m, C): each model's strength on the true class plus unit noise, `shared` of it common."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, n, p=prior)
    own = rng.standard_normal((n, len(strengths), n_classes))
    common = rng.standard_normal((n, 1, n_classes))
    signal = np.eye(n_classes)[truth][:, None, :] * np.asarray(strengths)[:, None]
    return signal + np.sqrt(1 - shared) * own + np.sqrt(shared) * common, truth


def biased_judges(n=300):
    """Three judges follow one decoy, and outvote the two that follow the truth."""
    rng = np.random.default_rng(0)
    truth, decoy = rng.integers(2, size=(2, n))
    follows = np.column_stack([decoy, decoy, decoy, truth, truth])
    return np.where(rng.random(follows.shape) < 0.9, follows, 1 - follows), truth

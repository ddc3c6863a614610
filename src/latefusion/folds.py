"""The one drawer of folds for cross-validation."""

import warnings

import numpy as np

from latefusion.arrays import Array, Ints


def draw_folds(labels: Ints, n_folds: int, rng: np.random.Generator, groups: Array | None = None) -> Ints:
    """Each item's fold, from 0, with every class spread as evenly as it can be and every group kept whole.

    No fold is empty, so there are fewer than `n_folds` where there are fewer groups, or items.
    """
    if groups is not None:
        names, members = np.unique(groups, return_inverse=True)
        if len(names) <= n_folds:
            return members
        if len(names) < len(labels):
            return _by_group(labels, members, n_folds, rng)
    # Classes are dealt out in turn: scikit-learn's splitter refuses classes that are all small.
    shuffled = rng.permutation(len(labels))
    folds = np.empty(len(labels), np.intp)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


def fold_splits(folds: Array) -> list[tuple[Ints, Ints]]:
    """The positions of the training and the held-out items of each fold. A single fold gives none."""
    names = np.unique(folds)
    return [(np.flatnonzero(folds != at), np.flatnonzero(folds == at)) for at in names if len(names) > 1]


def _by_group(labels: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    groups = rng.permutation(groups.max() + 1)[groups]  # both splitters take equal groups in order
    classes = np.unique(labels, return_inverse=True)[1]
    stratified = [StratifiedGroupKFold(n_folds)] if np.bincount(classes).max() >= n_folds else []
    folds = np.empty(len(labels), np.intp)
    for splitter in (*stratified, GroupKFold(n_folds)):  # the first may leave a fold empty
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
            for fold, (_, held_out) in enumerate(splitter.split(classes, classes, groups)):
                folds[held_out] = fold
        if len(np.unique(folds)) == n_folds:
            break
    return folds

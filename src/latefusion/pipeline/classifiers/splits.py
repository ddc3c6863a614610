"""Seeded, stratified splits into training and test items, with folds. No group is ever divided."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.folds import draw_folds
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays

MOST_DRAWS = 100


@dataclass(frozen=True)
class Split:
    train: Ints  # positions in the manifest
    test: Ints  # with the items that have no true label
    labels: Ints  # of the training items only
    folds: Ints  # of the training items, from 0. With few groups there are fewer folds than were asked for
    n_classes: int
    # Codes of `Manifest.group_codes`, or None where every item stands alone.
    train_groups: Ints | None = None
    test_groups: Ints | None = None
    classes: Array | None = None  # their names

    def write(self, path: Location) -> None:
        write_arrays(path, "split", **{key: value for key, value in vars(self).items() if value is not None})

    @classmethod
    def read(cls, path: Location) -> "Split":
        arrays = read_arrays(path, "split")
        return cls(n_classes=int(arrays.pop("n_classes")), **arrays)


def write_split(output: Location, manifest: Location, **settings: Any) -> None:
    make_split(Manifest.read(manifest), **settings).write(output)


def make_split(manifest: Manifest, *, repeat: int, train_share: float, n_folds: int, seed: int) -> Split:
    """Keep an official split, and cut the pool of other items class by class."""
    if manifest.multi_label:
        raise InputError(
            f"{manifest.name} has several labels an item, and accuracy needs one. "
            "List it under a suite's ranking, not under its datasets."
        )
    rng = np.random.default_rng([seed, repeat])
    labels, groups = manifest.single_labels(), manifest.group_codes()
    pool = manifest.rows("pool")
    chosen = draw_share(labels[pool], None if groups is None else groups[pool], train_share, rng)
    train = np.union1d(manifest.rows("train"), pool[chosen])
    scored = np.union1d(manifest.rows("test"), pool[~chosen])
    test = np.union1d(scored, manifest.rows("unlabelled"))
    if groups is not None:  # an official split may have copies of test items among its training items
        train = train[~np.isin(groups[train], groups[scored])]
    train_groups, test_groups = (None, None) if groups is None else (groups[train], groups[test])
    _check_sizes(manifest, labels[train], train_groups, len(scored), n_folds)
    folds = draw_folds(labels[train], n_folds, rng, train_groups)
    classes = np.array(manifest.classes, str)
    return Split(train, test, labels[train], folds, len(classes), train_groups, test_groups, classes)


def draw_share(labels: Ints, groups: Ints | None, share: float, rng: np.random.Generator) -> Bools:
    """Which items are drawn: whole groups, as near to `share` of each class as they allow, and never all.

    The groups that hold several classes are drawn as one more class, and are drawn again while that leaves
    a class wholly on one side.
    """
    member_of = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(member_of)
    strata = np.zeros(len(sizes), np.intp)
    strata[member_of] = labels
    mixed = np.unique(member_of[labels != strata[member_of]])
    strata[mixed] = -1
    drawn = np.zeros(len(sizes), bool)

    def draw(members: Ints) -> None:
        members = rng.permutation(members)
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        count = int(np.sum(middles <= share * sizes[members].sum()))  # the groups that lie mostly within it
        least = 0 if groups is None else 1
        drawn[members] = np.arange(len(members)) < min(max(count, least), len(members) - 1)

    for label in np.unique(strata[strata >= 0]):
        draw(np.flatnonzero(strata == label))
    for _ in range(MOST_DRAWS if len(mixed) else 0):
        draw(mixed)
        if set(labels[drawn[member_of]]) == set(labels[~drawn[member_of]]):
            break
    return drawn[member_of]


def _check_sizes(manifest: Manifest, labels: Ints, groups: Ints | None, n_test: int, n_folds: int) -> None:
    name = manifest.name
    counts = np.bincount(labels, minlength=len(manifest.classes))
    small = np.flatnonzero(counts < n_folds)
    alike = f"The items of one {manifest.grouped_by}" if manifest.grouped_by else "Identical items"
    apart = f"{alike} stay together, unless sources.{name}.groups is false."
    if groups is not None and len(np.unique(groups)) < 2:
        raise InputError(
            f"{name} has fewer than two groups to train on. {apart} Add groups, or raise "
            f"sources.{name}.train_share."
        )
    if len(small) and manifest.media != "predictions":  # those need no classifier
        others = f" {len(small) - 1} more classes are too small." if len(small) > 1 else ""
        others += "" if groups is None else f" {apart}"
        raise InputError(
            f"{name}: class {manifest.classes[small[0]]!r} has {counts[small[0]]} training items, "
            f"too few for {n_folds} folds.{others} Add items, remove the class, raise "
            f"sources.{name}.train_share, or lower svm.folds."
        )
    if not n_test:
        raise InputError(f"{name} has no test items. Add some, or remove its official split.")

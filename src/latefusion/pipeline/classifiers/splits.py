"""Seeded, stratified splits into training and test items, with folds."""

from dataclasses import asdict, dataclass

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.evaluation.folds import stratified_folds
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays


@dataclass(frozen=True)
class Split:
    train: Ints  # positions in the manifest
    test: Ints  # with the items that have no true label
    labels: Ints  # of the training items only
    folds: Ints  # of the training items
    n_classes: int

    def write(self, path: Location) -> None:
        write_arrays(path, "split", **asdict(self))

    @classmethod
    def read(cls, path: Location) -> "Split":
        arrays = read_arrays(path, "split")
        return cls(n_classes=int(arrays.pop("n_classes")), **arrays)


def make_split(manifest: Manifest, *, repeat: int, train_share: float, n_folds: int, seed: int) -> Split:
    """Keep an official split, and cut the pool of other items class by class."""
    if manifest.multi_label:
        raise InputError(
            f"{manifest.name} has several labels an item, and accuracy needs one. "
            "List it under a suite's ranking, not under its datasets."
        )
    rng = np.random.default_rng([seed, repeat])
    labels = manifest.single_labels()
    pool = manifest.rows("pool")
    train, test = [manifest.rows("train")], [manifest.rows("test")]
    for label in range(len(manifest.classes)):
        members = rng.permutation(pool[labels[pool] == label])
        count = min(int(train_share * len(members) + 0.5), max(len(members) - 1, 0))
        train.append(members[:count])
        test.append(members[count:])
    train_rows = np.sort(np.concatenate(train))
    test_rows = np.sort(np.concatenate([*test, manifest.rows("unlabelled")]))
    _check_sizes(manifest, labels[train_rows], sum(map(len, test)), n_folds)
    folds = stratified_folds(labels[train_rows], n_folds, rng)
    return Split(train_rows, test_rows, labels[train_rows], folds, len(manifest.classes))


def _check_sizes(manifest: Manifest, train_labels: Ints, n_test: int, n_folds: int) -> None:
    counts = np.bincount(train_labels, minlength=len(manifest.classes))
    small = np.flatnonzero(counts < n_folds)
    if len(small) and manifest.media != "predictions":  # those need no SVM
        others = f" {len(small) - 1} more classes are too small." if len(small) > 1 else ""
        raise InputError(
            f"{manifest.name}: class {manifest.classes[small[0]]!r} has {counts[small[0]]} training items, "
            f"too few for {n_folds} folds.{others} Add items, remove the class, raise "
            f"sources.{manifest.name}.train_share, or lower svm.folds."
        )
    if not n_test:
        raise InputError(f"{manifest.name} has no test items. Add some, or remove its official split.")

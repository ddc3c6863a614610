"""Training, validation and test items for the ranking experiment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latefusion.arrays import Bools, Ints
from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import draw_share
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.store import Location, read_arrays, write_arrays

PARTS = ("train", "validation", "test")
VALIDATION_SHARE = 0.25  # of an official training part


@dataclass(frozen=True)
class RankingSplit:
    """Positions in the manifest, and which items have which class. It holds no test label."""

    train: Ints
    validation: Ints
    test: Ints
    train_labels: Bools  # (n_train, C)
    validation_labels: Bools
    origin: str
    validation_groups: Ints | None = None

    def write(self, path: Location) -> None:
        write_arrays(
            path, "ranking split", **{key: value for key, value in vars(self).items() if value is not None}
        )

    @classmethod
    def read(cls, path: Location) -> "RankingSplit":
        arrays = read_arrays(path, "ranking split")
        return cls(origin=str(arrays.pop("origin")), **arrays)


def write_split(output: Location, *, manifest: Location, **settings: Any) -> None:
    make_ranking_split(Manifest.read(manifest), **settings).write(output)


def make_ranking_split(
    manifest: Manifest, *, repeat: int, seed: int, train_share: float = 0.5
) -> RankingSplit:
    labels = manifest.label_matrix()
    if published := manifest.ranking_splits:
        if repeat >= len(published):
            raise InputError(
                f"{manifest.name} has {len(published)} splits of its own. Set the run's repeats to that."
            )
        parts, origin = [np.array(published[repeat][part]) for part in PARTS], "published"
    else:
        parts = _seeded_parts(manifest, labels, np.random.default_rng([seed, repeat]), train_share)
        origin = "seeded" if "pool" in manifest.parts else "official"
    train, validation, test = parts
    counts = labels[train].sum(axis=0)
    for label in np.flatnonzero((counts == 0) | (counts == len(train))):
        raise InputError(
            f"{manifest.name}: {counts[label]} of the {len(train)} training items have class "
            f"{manifest.classes[label]!r}, but its SVM needs items with it and without. Add items, remove "
            "the class, or raise the run's train_share."
        )
    for name, rows in zip(PARTS[1:], parts[1:], strict=True):
        if not labels[rows].any():
            raise InputError(f"{manifest.name} has too few labelled items for a {name} part. Add some.")
    groups = None if (codes := manifest.group_codes()) is None else codes[validation]
    return RankingSplit(train, validation, test, labels[train], labels[validation], origin, groups)


def _seeded_parts(
    manifest: Manifest, labels: Bools, rng: np.random.Generator, train_share: float
) -> list[Ints]:
    """Cut each part class by class. An item with several classes goes with its rarest. Groups stay whole."""
    shares = {"pool": (train_share, (1 + train_share) / 2), "train": (1 - VALIDATION_SHARE, 1.0)}
    cuts = [np.split(manifest.rows("test"), [0, 0])]
    groups = manifest.group_codes()
    for part in ("pool", "train"):
        rows = manifest.rows(part)
        frequency = np.where(labels[rows], labels[rows].sum(axis=0), len(rows) + 1)
        strata = np.where(labels[rows].any(axis=1), frequency.argmin(axis=1), -1)
        if groups is not None and len(rows):
            if part == "train":  # an official split may have copies of test items among its training items
                apart = ~np.isin(groups[rows], groups[cuts[0][2]])
                rows, strata = rows[apart], strata[apart]
            train = draw_share(strata, groups[rows], shares[part][0], rng)
            rest = rows[~train]
            validation = draw_share(strata[~train], groups[rest], 0.5, rng) | (part == "train")
            cuts.append([rows[train], rest[validation], rest[~validation]])
            continue
        for stratum in np.unique(strata):
            members = rng.permutation(rows[strata == stratum])
            cuts.append(np.split(members, [int(share * len(members) + 0.5) for share in shares[part]]))
    return [np.sort(np.concatenate(pieces)) for pieces in zip(*cuts, strict=True)]

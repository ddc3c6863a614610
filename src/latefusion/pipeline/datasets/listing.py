"""The job that turns a dataset's files into its manifest, and the steps that every dataset shares."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.errors import InputError
from latefusion.pipeline import store
from latefusion.pipeline.datasets import media
from latefusion.pipeline.datasets.source import Settings, Source
from latefusion.pipeline.job import log
from latefusion.pipeline.manifest import Manifest

MOST_NAMES_IN_A_NOTE = 20


def list_dataset(
    name: str,
    module: str,
    settings: Settings,
    record: store.Location,
    *,
    skip_unreadable: bool = False,
    seed: int = 0,
) -> Manifest:
    """The manifest of a source whose `record` the fetching job wrote."""
    source, loader = Source.fetched(name, settings, record), import_module(module)
    manifest: Manifest = loader.load(source)
    if official := getattr(loader, "OFFICIAL_ITEMS", None):
        manifest = _without_absent_files(manifest, official)
    if skip_unreadable:
        manifest = _without_unreadable(manifest)
    if not len(manifest):
        raise InputError(f"{name} has no usable items in {', '.join(map(str, source.places.values()))}.")
    manifest = _with_pretraining(_without_empty_classes(manifest), settings.get("pretrain_share", 0), seed)
    checksums = dict(source.checksums)
    if not checksums or checksums.keys() != source.places.keys():
        checksums[f"{name} (contents)"] = _content_digest(manifest)
    return _with_root(replace(manifest, notes=[*manifest.notes, *source.notes], checksums=checksums))


def _without_absent_files(manifest: Manifest, official: int) -> Manifest:
    present = [row for row, path in enumerate(manifest.paths) if not path or media.file_of(path).is_file()]
    if len(present) == official:
        return _subset(manifest, present)
    return _noted(
        _subset(manifest, present),
        f"This copy has {len(present):,} items; the official set has {official:,}.",
    )


def _without_unreadable(manifest: Manifest) -> Manifest:
    unreadable = media.unreadable_rows(manifest)
    if not unreadable:
        return manifest
    names = [manifest.ids[row] for row in unreadable]
    log.info("Unreadable: %s", ", ".join(names))
    more = len(names) - MOST_NAMES_IN_A_NOTE
    listed = ", ".join(names[:MOST_NAMES_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")
    kept = sorted(set(range(len(manifest))) - set(unreadable))
    return _noted(_subset(manifest, kept), f"Skipped in every view, as unreadable: {listed}.")


def _without_empty_classes(manifest: Manifest) -> Manifest:
    used = sorted({label for labels in manifest.labels for label in labels})
    if len(used) == len(manifest.classes):
        return manifest
    position = {label: at for at, label in enumerate(used)}
    narrowed = replace(
        manifest,
        classes=[manifest.classes[label] for label in used],
        labels=[[position[label] for label in labels] for labels in manifest.labels],
    )
    return _noted(narrowed, f"Only {len(used)} of the {len(manifest.classes)} classes have items.")


def _with_pretraining(manifest: Manifest, share: float, seed: int) -> Manifest:
    """Set aside the same share of each class, from the items that a split could have trained on."""
    if not share:
        return manifest
    parts = list(manifest.parts)
    eligible = [row for row, part in enumerate(parts) if part in ("pool", "train")]
    sizes = Counter(tuple(manifest.labels[row]) for row in eligible)
    wanted = {labels: min(round(share * size), size - 1) for labels, size in sizes.items()}
    for row in np.random.default_rng(seed).permutation(eligible):
        labels = tuple(manifest.labels[row])
        if wanted[labels]:
            wanted[labels] -= 1
            parts[row] = "pretrain"
    splits = [
        {part: [row for row in rows if parts[row] != "pretrain"] for part, rows in split.items()}
        for split in manifest.ranking_splits
    ]
    return replace(manifest, parts=parts, ranking_splits=splits)


def _subset(manifest: Manifest, rows: Sequence[int]) -> Manifest:
    if len(rows) == len(manifest):
        return manifest

    def kept(values: Any) -> list[Any]:
        return [values[row] for row in rows]

    position = {row: at for at, row in enumerate(rows)}
    return replace(
        manifest,
        ids=kept(manifest.ids),
        paths=kept(manifest.paths),
        labels=kept(manifest.labels),
        parts=kept(manifest.parts),
        matrices={
            name: matrix | {"rows": kept(matrix.get("rows") or range(len(manifest)))}
            for name, matrix in manifest.matrices.items()
        },
        ranking_splits=[
            {part: [position[row] for row in members if row in position] for part, members in split.items()}
            for split in manifest.ranking_splits
        ],
    )


def _noted(manifest: Manifest, note: str) -> Manifest:
    return replace(manifest, notes=[*manifest.notes, note])


def _content_digest(manifest: Manifest) -> str:
    """Of the labels and of every file that is used, whatever folder they are in."""
    files = [media.file_of(path) for path in manifest.paths if path]
    matrices: Any = manifest.matrices
    files += [Path(file) for matrix in matrices.values() for file, _ in matrix["files"]]
    digest = hashlib.sha256(repr((manifest.classes, manifest.labels)).encode())
    for path in dict.fromkeys(files):
        if os.access(path, os.R_OK):  # the job that reads the item reports it
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _with_root(manifest: Manifest) -> Manifest:
    folders = {path.rpartition(os.sep)[0] for path in manifest.paths if path}
    if not folders:
        return manifest
    root = os.path.commonpath(folders)
    return replace(manifest, root=root, paths=[path[len(root) :].lstrip(os.sep) for path in manifest.paths])

"""The job that turns a dataset's files into its manifest, and the steps that every dataset shares."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.errors import InputError
from latefusion.pipeline import store
from latefusion.pipeline.datasets import copies, local, media
from latefusion.pipeline.datasets.download import digest
from latefusion.pipeline.datasets.source import Settings, Source
from latefusion.pipeline.job import log
from latefusion.pipeline.manifest import Manifest
from latefusion.progress import progress

MOST_NAMES_IN_A_NOTE = 20


def list_dataset(
    output: store.Location,
    name: str,
    module: str,
    settings: Settings,
    record: store.Location,
    *,
    skip_unreadable: bool = False,
    seed: int = 0,
) -> None:
    """Write the manifest of a source whose `record` the fetching job wrote."""
    source, loader = Source.fetched(name, settings, record), import_module(module)
    manifest: Manifest = loader.load(source)
    if official := getattr(loader, "OFFICIAL_ITEMS", None):
        manifest = _without_absent_files(manifest, official)
    if skip_unreadable:
        manifest = _without_unreadable(manifest)
    if not len(manifest):
        raise InputError(f"{name} has no usable items in {', '.join(map(str, source.places.values()))}.")
    manifest = _without_empty_classes(manifest)
    contents = {
        heading: _contents(manifest.root, cells)
        for heading, cells in manifest.columns.items()
        if local.names_files(manifest.root, cells)
    }
    own = _contents(manifest.root, manifest.paths)
    if settings.get("groups") is not False:
        manifest = copies.joined(
            manifest, own, *contents.values(), copies.of_cells(manifest.columns, files=contents)
        )
    manifest = _with_pretraining(manifest, settings.get("pretrain_share", 0), seed)
    checksums = dict(source.checksums)
    if not checksums or checksums.keys() != source.places.keys():
        checksums[f"{name} (contents)"] = _content_digest(manifest, [own, *contents.values()])
    _with_root(replace(manifest, notes=[*manifest.notes, *source.notes], checksums=checksums)).write(output)


def _without_absent_files(manifest: Manifest, official: int) -> Manifest:
    present = [row for row, path in enumerate(manifest.paths) if not path or media.file_of(path).is_file()]
    note = f"This copy has {len(present):,} items; the official set has {official:,}."
    manifest = _subset(manifest, present)
    return manifest if len(present) == official else _noted(manifest, note)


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
    """Set aside the same share of each class, in whole groups, from what a split could have trained on."""
    if not share:
        return manifest
    parts = list(manifest.parts)
    groups: Sequence[object] = manifest.groups or range(len(parts))
    tested = {groups[row] for row in manifest.rows("test")}
    eligible = [
        row for row, part in enumerate(parts) if part in ("pool", "train") and groups[row] not in tested
    ]
    members = defaultdict(list)
    for row in eligible:
        members[groups[row]].append(row)
    sizes = Counter(tuple(manifest.labels[row]) for row in eligible)
    wanted = {labels: min(round(share * size), size - 1) for labels, size in sizes.items()}
    for row in np.random.default_rng(seed).permutation(eligible):
        if wanted[tuple(manifest.labels[row])] > 0:
            for member in members.pop(groups[row], []):
                wanted[tuple(manifest.labels[member])] -= 1
                parts[member] = "pretrain"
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
        groups=manifest.groups and kept(manifest.groups),
        columns={heading: kept(cells) for heading, cells in manifest.columns.items()},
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


def _contents(root: str, cells: list[str]) -> list[str | None]:
    """The SHA-256 of what each cell names. None if it is no readable file: the job that reads it says so."""
    stack = cache(lambda file: np.load(file, mmap_mode="r"))

    def content(cell: str) -> str | None:
        file = Path(root, media.file_of(cell))
        if record := media.RECORD.fullmatch(cell):
            return hashlib.sha256(stack(file)[int(record[2])].tobytes()).hexdigest()
        return _digest(file)

    return [content(cell) if cell else None for cell in progress(cells, "Comparing items")]


def _digest(file: Path) -> str | None:
    return digest(file) if local.is_file(file) and os.access(file, os.R_OK) else None


def _content_digest(manifest: Manifest, contents: list[list[str | None]]) -> str:
    """Of the labels, the cells and every file that is used, whatever folder they are in."""
    files = dict.fromkeys(file for matrix in manifest.matrices.values() for file, _ in matrix["files"])
    matrices = [_digest(Path(file)) for file in files]
    parts = manifest.classes, manifest.labels, manifest.columns, contents, matrices
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _with_root(manifest: Manifest) -> Manifest:
    folders = {path.rpartition(os.sep)[0] for path in manifest.paths if path}
    # One archive may be in data_dir and another in the cache, of which only one has an absolute path.
    root = os.path.commonpath(folders) if len({folder[:1] == os.sep for folder in folders}) == 1 else ""
    if not root:
        return manifest
    return replace(manifest, root=root, paths=[path[len(root) :].lstrip(os.sep) for path in manifest.paths])

"""The items of a user's own precomputed features or distances, from a file of labels."""

from pathlib import Path
from typing import cast

from latefusion.errors import InputError
from latefusion.pipeline.datasets.local import split_member
from latefusion.pipeline.datasets.own.label_files import labels_of, parts_of, read_columns
from latefusion.pipeline.datasets.own.tables import PART_HEADINGS
from latefusion.pipeline.datasets.source import Item, Source
from latefusion.pipeline.manifest import Manifest, Part

FILES = ()
SPLIT_PARTS = ("train", "validation", "test")


def load(source: Source) -> Manifest:
    settings = source.settings
    table = read_columns(*_located(source, settings["labels"]))
    truth = labels_of(table)
    if len(truth.classes) < 2:
        raise InputError(f"{table.path} names fewer than two classes. Give each item its class.")
    parts = _parts(source, truth.ids)
    unused = "parts" not in settings and "splits" not in settings and table.named(PART_HEADINGS)
    return source.manifest(
        "none",
        truth.classes,
        map(Item, truth.ids, [""] * len(parts), truth.labels, parts),
        multi_label=any(len(labels) != 1 for labels in truth.labels),
        ranking_splits=_splits(source, truth.ids),
        notes=[f"The split in {table.path.name} is not used, since `parts` does not name it."]
        if unused
        else [],
    )


def _located(source: Source, reference: str) -> tuple[Path, str | None]:
    name, member = split_member(reference)
    if not source.places[name].is_file():
        raise InputError(
            f"sources.{source.name} names {source.places[name]}, which is a folder. Name a file."
        )
    return source.places[name], member


def _parts(source: Source, ids: list[str]) -> list[Part]:
    if "parts" not in source.settings:
        return ["pool"] * len(ids)
    table = read_columns(*_located(source, source.settings["parts"]))
    parts, *others = parts_of(table, ids, ("train", "test"))
    if others:
        raise InputError(f"{table.path} has several columns of train and test. Keep one.")
    return cast(list[Part], parts)


def _splits(source: Source, ids: list[str]) -> list[dict[str, list[int]]]:
    if "splits" not in source.settings:
        return []
    columns = parts_of(read_columns(*_located(source, source.settings["splits"])), ids, SPLIT_PARTS)
    return [
        {part: [row for row, cell in enumerate(cells) if cell == part] for part in SPLIT_PARTS}
        for cells in columns
    ]

"""The items that a user's table lists, a row each: `kind: table`, and the labels of `kind: matrices`."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of
from latefusion.io.options import ReadOptions
from latefusion.io.tables import NamedTable, is_number, read_table, spelling_key
from latefusion.pipeline.datasets import copies, local, media
from latefusion.pipeline.datasets.matrices import LABEL_HEADINGS, matched_rows, read_matrix
from latefusion.pipeline.datasets.own.roles import (
    Columns,
    group_column,
    named_column,
    naming_keys,
    part_column,
    parts_of,
    read_options,
    splitting_columns,
)
from latefusion.pipeline.datasets.source import Item, Source, part_named, refuse_twins
from latefusion.pipeline.manifest import Manifest, Part

FLAGS = {"0": False, "1": True, "-1": False, "false": False, "true": True}
RANKING_PARTS = ("train", "validation", "test")


def load(source: Source) -> Manifest:
    manifest = listed_items(source)
    if not (first := source.settings.get("first_matrix")):
        return manifest
    key, reference = first
    matrix = local.own_matrix(key, reference, source.places[reference], source.settings)
    values, _ = read_matrix(manifest, "", matrix)
    return copies.joined(manifest, copies.of_rows(values))


def listed_items(source: Source) -> Manifest:
    """All that the table itself says. It opens no file that a cell names, so that planning can call it."""
    name, settings = source.name, source.settings
    holds_items = "file" in settings
    options = read_options(settings)
    if holds_items:  # a column of paths must stay a column, so its ids are not left to the reader
        table = source_table(
            source, settings["file"], replace(options, id_column=(), no_id=True, header=True)
        )
        keys = [*options.id_column] or [*filter(None, [table.find("id", "item_id", "sample_id")])]
        table = _with_ids(table, [key for key in keys if key != settings.get("groups")])
    else:
        table = source_table(source, settings["labels"], options)
    ids = table.ids or [str(row) for row in range(table.n_rows)]
    labelled = _label_columns(source, table)
    classes, labels = _classes(table, *labelled) if len(labelled) == 1 else _flags(table, labelled)
    if len(classes) < 2:
        raise InputError(f"{table.path} names fewer than two classes. Give each item its class.")
    others = {heading: table.texts(heading) for heading in table.names if heading not in labelled}
    others |= {} if holds_items else _arrays_beside(source, len(ids))
    grouped_by = group_column(name, settings, others)
    groups = list(map(spelling_key, others[grouped_by])) if grouped_by else [""] * len(ids)
    part, parts = _parts(source, table, others)
    reserved = [*labelled, *filter(None, [grouped_by, part])]
    manifest = source.manifest(
        "table" if holds_items else "none",
        classes,
        map(Item, ids, [""] * len(ids), labels, parts, groups),
        grouped_by=grouped_by or "",
        multi_label=any(len(own) != 1 for own in labels),
        ranking_splits=_ranking_splits(source, table),
        reserved=reserved,
        has_ids=table.ids is not None,
    )
    if not holds_items:
        return manifest
    answers = table.texts(labelled[0])
    columns = {
        heading: cells for heading, cells in others.items() if heading not in reserved and cells != answers
    }
    return replace(manifest, root=str(source.places[settings["file"]].parent), columns=columns)


def _arrays_beside(source: Source, n_items: int) -> dict[str, list[str]]:
    """The groups and parts in the .npz or .mat file that holds the labels."""
    settings = source.settings
    if (path := source.places[settings["labels"]]).suffix.lower() not in local.ARRAY_SUFFIXES:
        return {}
    arrays = splitting_columns(str(path), ReadOptions(), [settings.get("groups"), settings.get("parts")])
    own = local.split_member(settings["labels"])[1]
    return {name: list(cells) for name, cells in arrays.items() if len(cells) == n_items and name != own}


def named_files(manifest: Manifest) -> list[Path]:
    """The files that a table's cells name. A column in which most paths lead to one must have no other."""
    files: list[Path] = []
    for heading, cells in manifest.columns.items():
        if not local.names_files(manifest.root, cells):
            continue
        paths = {cell: Path(manifest.root, cell) for cell in cells if cell}
        found = {cell: path for cell, path in paths.items() if local.is_file(path)}
        if len(paths) / 2 < len(found) < len(paths):
            absent = [cell for cell in paths if cell not in found]
            raise InputError(
                f"sources.{manifest.name}: the column {heading!r} names {absent[0]}, and {paths[absent[0]]} "
                f"is not a file (such cells: {len(absent):,}). Correct the path, or empty the cell."
            )
        files += found.values()
    return files


@naming_keys()
def source_table(source: Source, reference: str, options: ReadOptions) -> NamedTable:
    path = source.places[reference]
    if path.is_dir():
        raise InputError(f"sources.{source.name} names {path}, which is a folder. Name a file.")
    member = local.split_member(reference)[1]
    return read_table(f"{path}:{member}" if member else path, options)


def _with_ids(table: NamedTable, keys: list[str]) -> NamedTable:
    if not keys:
        return table
    ids = ["|".join(parts) for parts in zip(*map(table.texts, keys), strict=True)]
    name, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{table.path} has the id {name!r} {count} times. Give each row its own, or if those rows belong "
            f"together, set `groups: {keys[0]}`."
        )
    paths = [key for key in keys if media.kind_of(table.texts(key)) != "text"]
    kept = {name: cells for name, cells in table.columns.items() if name not in keys or name in paths}
    return replace(table, ids=ids, columns=kept)


def _label_columns(source: Source, table: NamedTable) -> list[str]:
    """One column of classes, or one column of 0 and 1 for each class."""
    settings = source.settings
    if "file" in settings and "labels" in settings:
        return [str(named_column(source.name, settings, "labels", table.names))]
    truths = (heading for heading in table.names if kind_of(heading) == "truth")
    if headed := table.find(*LABEL_HEADINGS) or next(truths, None):
        return [headed]
    if "file" in settings:
        raise InputError(
            f"{table.path} has no column headed label. Set sources.{source.name}.labels to one of "
            f"{', '.join(table.names)}."
        )
    rest = {
        heading: cells
        for heading in table.names
        if heading != settings.get("groups") and not all(map(part_named, cells := table.texts(heading)))
    }
    rest = {
        heading: cells
        for heading, cells in rest.items()
        if kind_of(heading) not in ("group", "item") or all(_flag(cell) is not None for cell in cells)
    } or rest
    if len(rest) == 1:
        return list(rest)
    # Beside the classes' columns there may be one of remarks, which holds no number.
    flagged = [
        heading
        for heading, cells in rest.items()
        if not any(cells) or any(is_number(cell) or _flag(cell) is not None for cell in cells)
    ]
    if len(flagged) < 2:
        raise InputError(f"{table.path} has no column that is clearly the labels. Head that column label.")
    return flagged


def _classes(table: NamedTable, heading: str) -> tuple[list[str], list[list[int]]]:
    names = list(map(spelling_key, table.texts(heading)))
    for row, name in enumerate(names):
        if name.lower() in ("", "nan", "#n/a"):
            raise InputError(f"{table.place(row)}, has no label. Give it one, or remove the row.")
    refuse_twins(names, table.place)
    numeric = all(re.fullmatch(r"-?\d+", name) for name in set(names))
    classes = sorted(set(names), key=lambda name: (int(name) if numeric else 0, name))
    position = {name: label for label, name in enumerate(classes)}
    return classes, [[position[name]] for name in names]


def _flags(table: NamedTable, headings: list[str]) -> tuple[list[str], list[list[int]]]:
    flags = np.zeros((table.n_rows, len(headings)), bool)
    for label, heading in enumerate(headings):
        for row, cell in enumerate(table.texts(heading)):
            if (flag := _flag(cell)) is None:
                raise InputError(
                    f"{table.place(row)}, has {cell!r} in column {heading}. Head the file with "
                    "id,label, or give each class a column of 0 and 1."
                )
            flags[row, label] = flag
    return headings, [np.flatnonzero(row).tolist() for row in flags]


def _flag(cell: str) -> bool | None:
    return FLAGS.get(spelling_key(cell).lower())


def _parts(source: Source, table: NamedTable, columns: Columns) -> tuple[str | None, list[Part]]:
    """The column of `table` that holds the parts, if one does, and each item's part."""
    settings = source.settings
    if settings.get("parts") in source.places:
        found = _part_columns(source, settings["parts"], table, ("train", "test"))
        if len(found) > 1:
            raise InputError(f"{settings['parts']} has several columns of train and test. Keep one.")
        return None, parts_of(*found[0])
    if "splits" in settings and "parts" not in settings:
        return None, ["pool"] * table.n_rows
    part = part_column(source.name, settings, columns)
    return part, parts_of(columns[part], table.place) if part else ["pool"] * table.n_rows


def _ranking_splits(source: Source, labels: NamedTable) -> list[dict[str, list[int]]]:
    if "splits" not in source.settings:
        return []
    splits = []
    for cells, place in _part_columns(source, source.settings["splits"], labels, RANKING_PARTS):
        parts = np.array(list(map(part_named, cells)))
        for row in np.flatnonzero(parts == "").tolist():
            raise InputError(f"{place(row)}, has {cells[row]!r}. Write {' or '.join(RANKING_PARTS)}.")
        splits.append({part: np.flatnonzero(parts == part).tolist() for part in RANKING_PARTS})
    return splits


def _part_columns(
    source: Source, reference: str, labels: NamedTable, needed: tuple[str, ...]
) -> list[tuple[list[str], Callable[[int], str]]]:
    """A file's columns that assign items to parts, in the labels' order, with their cells' places."""
    table = source_table(source, reference, ReadOptions())
    if table.ids is None and table.n_rows != labels.n_rows:
        raise InputError(
            f"{table.path} has {table.n_rows:,} rows, but there are {labels.n_rows:,} labelled items. "
            "Give each item one row, or give both files a column named id."
        )
    rows = (
        matched_rows(table.ids, labels.ids, labels.n_rows, table.path) if table.ids else range(table.n_rows)
    )
    columns = [cells for cells in map(table.texts, table.names) if set(needed) <= set(map(part_named, cells))]
    if not columns:
        raise InputError(f"{table.path} has no column that holds each of {', '.join(needed)}. Add one.")
    return [([cells[row] for row in rows], lambda at: table.place(rows[at])) for cells in columns]

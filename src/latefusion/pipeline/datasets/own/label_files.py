"""A user's file of labels, parts or splits, as columns of text with one row an item."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from latefusion.errors import InputError
from latefusion.io.formats.cell_text import is_number, spelling_key
from latefusion.pipeline.datasets.array_files import read_array
from latefusion.pipeline.datasets.own.tables import (
    BINARY_SUFFIXES,
    ID_HEADINGS,
    LABEL_HEADINGS,
    OwnHeader,
    heading,
    id_column,
    read_text,
    refuse_repeats,
    rows_by_id,
)

FLAGS = {"0": False, "1": True, "-1": False, "false": False, "true": True}
PART_NAMES = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Columns:
    path: Path
    ids: list[str] | None
    values: dict[str, list[str]]  # heading, or else number from 1 -> cells
    n_rows: int
    place: Callable[[int], str]  # a row's file and line

    def named(self, headings: tuple[str, ...]) -> list[str] | None:
        by_heading = {heading(name): cells for name, cells in self.values.items()}
        return next((by_heading[name] for name in headings if name in by_heading), None)


@dataclass(frozen=True)
class Labels:
    ids: list[str]
    classes: list[str]
    labels: list[list[int]]


def read_columns(path: Path, member: str | None) -> Columns:
    return _array_columns(path, member) if path.suffix.lower() in BINARY_SUFFIXES else _text_columns(path)


def labels_of(table: Columns) -> Labels:
    """From one column of classes, or from one column of 0 and 1 for each class."""
    ids = table.ids or [str(row) for row in range(table.n_rows)]
    refuse_repeats(ids, table.path)
    others = {name: cells for name, cells in table.values.items() if not all(map(_part, cells))}
    if single := table.named(LABEL_HEADINGS):
        return _single_labels(table, ids, single)
    if len(others) == 1:
        return _single_labels(table, ids, *others.values())
    # Beside the classes' columns there may be one of remarks, which holds no number.
    others = {name: cells for name, cells in others.items() if not any(cells) or any(map(_is_plain, cells))}
    if len(others) < 2:
        raise InputError(f"{table.path} has no column that is clearly the labels. Head that column label.")
    flags = np.zeros((len(ids), len(others)), bool)
    for label, (name, cells) in enumerate(others.items()):
        for row, cell in enumerate(map(spelling_key, cells)):
            if cell.lower() not in FLAGS:
                raise InputError(
                    f"{table.place(row)}, has {cell!r} in column {name}. Head the file with "
                    "id,label, or give each class a column of 0 and 1."
                )
            flags[row, label] = FLAGS[cell.lower()]
    return Labels(ids, list(others), [np.flatnonzero(row).tolist() for row in flags])


def parts_of(table: Columns, ids: list[str], allowed: tuple[str, ...]) -> list[list[str]]:
    """Each column that assigns items to parts, in the order of `ids`."""
    if table.ids is None and table.n_rows != len(ids):
        raise InputError(
            f"{table.path} has {table.n_rows:,} rows, but there are {len(ids):,} labelled items. "
            "Give each item one row, or give both files a column named id."
        )
    rows = range(len(ids)) if table.ids is None else rows_by_id(table.ids, ids, table.path)
    columns = [cells for cells in table.values.values() if set(allowed) <= set(map(_part, cells))]
    if not columns:
        raise InputError(f"{table.path} has no column that holds each of {', '.join(allowed)}. Add one.")
    for cells in columns:
        for row in rows:
            if _part(cells[row]) not in allowed:
                raise InputError(f"{table.place(row)}, has {cells[row]!r}. Write {' or '.join(allowed)}.")
    return [[_part(cells[row]) for row in rows] for cells in columns]


def _part(cell: str) -> str:
    return PART_NAMES.get(cell.lower(), "")


def _single_labels(table: Columns, ids: list[str], cells: list[str]) -> Labels:
    names = [spelling_key(cell) for cell in cells]
    spellings = defaultdict(set)
    for row, name in enumerate(names):
        if name.lower() in ("", "nan", "#n/a"):
            raise InputError(f"{table.place(row)}, has no label. Give it one, or remove the row.")
        spellings[" ".join(name.lower().split())].add(name)
        # Single letters are exempt: a and A are different classes of handwriting.
        if len(name) > 1 and len(alike := spellings[" ".join(name.lower().split())]) > 1:
            raise InputError(
                f"{table.place(row)}: are {' and '.join(map(repr, sorted(alike)))} one class? "
                "Spell them alike, or more differently."
            )
    numeric = all(re.fullmatch(r"-?\d+", name) for name in set(names))
    classes = sorted(set(names), key=lambda name: (int(name) if numeric else 0, name))
    position = {name: label for label, name in enumerate(classes)}
    return Labels(ids, classes, [[position[name]] for name in names])


def _array_columns(path: Path, member: str | None) -> Columns:
    array = np.atleast_1d(read_array(path, member).squeeze())  # MATLAB keeps a list as a row or a column
    if array.ndim > 2 or not array.size or array.dtype.kind not in "fiubUS":
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}. Save one row for each item.")
    text = np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array.astype(str)
    columns = np.strings.strip(text).reshape(len(array), -1).T.tolist()
    values = {str(number): cells for number, cells in enumerate(columns, 1)}
    return Columns(path, None, values, len(array), lambda row: f"{path}, row {row + 1}")


def _text_columns(path: Path) -> Columns:
    table = read_text(path, OwnHeader(_heads_labels))
    columns = list(map(table.texts, range(len(table.columns))))
    header, n_rows = table.header or [str(at + 1) for at in range(len(columns))], len(columns[0])
    ids_at = id_column(header) if len(header) > 1 else None
    if ids_at is None and len(header) > 1 and len(set(columns[0])) == n_rows > 2:
        ids_at = 0
    spare = {
        at
        for at, name in enumerate(header)
        if heading(name) in ID_HEADINGS
        and any(spelling_key(cell).lower() not in FLAGS for cell in columns[at])
    }
    kept = [at for at in range(len(header)) if at != ids_at and at not in spare]
    values = {header[at]: columns[at] for at in kept}
    if not values or len(values) < len(kept):
        raise InputError(f"{path} has the columns {', '.join(header)}. Name each once, as in id,label.")
    return Columns(path, None if ids_at is None else columns[ids_at], values, n_rows, table.place)


def _heads_labels(first: list[str], below: list[list[str]]) -> bool:
    """A word above a column of numbers, flags or parts."""
    last = [row[-1] for row in below]
    return not _is_plain(first[-1]) and all(map(_is_plain, last))


def _is_plain(cell: str) -> bool:
    return is_number(cell) or cell.lower() in FLAGS or cell.lower() in PART_NAMES

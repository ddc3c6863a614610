"""A user's tables of labels and features, in text or in arrays."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.io.formats.cell_text import has_value, is_number, trimmed
from latefusion.io.formats.header import ragged
from latefusion.io.formats.numbers import as_numbers
from latefusion.io.formats.opening import open_table
from latefusion.io.formats.table import Column, blank_rows, damage_explained
from latefusion.pipeline.datasets.array_files import read_array

BINARY_SUFFIXES = (".npy", ".npz", ".mat")
ID_HEADINGS = (
    "",
    "id",
    "ids",
    "item",
    "item id",
    "index",
    "file",
    "filename",
    "image",
    "video",
    "unnamed: 0",
)
# Columns that describe an item. As features they would hand the classifier its answer.
LABEL_HEADINGS = ("label", "labels", "class", "truth", "target", "category")
PART_HEADINGS = ("part", "split", "set", "subset")
COLUMNS_AT_ONCE = 256  # Arrow holds at most 2 GB of text in one array


class Numbers(NamedTuple):
    values: Floats  # (rows, columns)
    ids: list[str] | None = None
    columns: list[str] | None = None


class TextCells(NamedTuple):
    header: list[str] | None
    columns: list[Column]
    place: Callable[[int], str]  # a row's file and line

    def texts(self, at: int) -> list[str]:
        return [unicodedata.normalize("NFC", cell) for cell in self.columns[at].to_pylist()]


@dataclass(frozen=True)
class OwnHeader:
    """A `HeaderRule`. `names_columns` judges a first row that has no familiar name."""

    names_columns: Callable[[list[str], list[list[str]]], bool]

    def is_familiar(self, cell: str) -> bool:
        return heading(cell) in ("id", *LABEL_HEADINGS, *PART_HEADINGS)

    def is_header(self, place: str, cells: list[str], body: list[list[str]]) -> bool:
        return (len(cells) > 1 and heading(cells[0]) in ID_HEADINGS) or self.names_columns(cells, body)


def heading(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").split())


def read_text(path: Path, rule: OwnHeader) -> TextCells:
    """Without blank rows, or the empty columns that a spreadsheet leaves beside a table."""
    with damage_explained(str(path)):
        table = open_table(str(path), path, rule)
        blocks = [list(map(trimmed, block)) for block, _ in table.blocks()]
    if table.shortest_row:  # a label or a feature is never missing
        raise ragged(str(path), table.shortest_row[1], table.shortest_row[0], table.width)
    columns = [pa.concat_arrays(parts) for parts in zip(*blocks, strict=True)]
    rows = np.flatnonzero(~blank_rows(columns)) if columns else np.empty(0, int)
    if not len(rows):
        raise InputError(f"{path} has a header but no rows. Give it one row for each item.")
    names = [unicodedata.normalize("NFC", name) for name in table.names or [""] * table.width]
    used = [at for at, name in enumerate(names) if name or pc.max(columns[at]).as_py()]
    kept = slice(used[0], used[-1] + 1)
    columns = [column.take(rows) for column in columns[kept]]
    return TextCells(table.names and names[kept], columns, lambda row: table.place(int(rows[row])))


def read_numbers(path: Path, member: str | None = None) -> Numbers:
    """A matrix in single precision, with the ids and column names that a text file gives it."""
    with np.errstate(over="ignore"):  # what overflows is reported as infinite
        if path.suffix.lower() not in BINARY_SUFFIXES:
            return _text_numbers(path)
        array = read_array(path, member)
        if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
            raise InputError(
                f"{path} holds {array.dtype} of shape {array.shape}. Save numbers, one row for each item."
            )
        return Numbers(array.reshape(len(array), -1).astype(np.float32))


def rows_by_id(found: Sequence[str], wanted: Sequence[str], where: object) -> list[int]:
    """The row of each wanted id. Rows with other ids are left out."""
    refuse_repeats(found, where)
    position = {name: row for row, name in enumerate(found)}
    absent = [name for name in wanted if name not in position]
    if absent:
        raise InputError(
            f"{where} has no row for {len(absent):,} of the labelled items, such as {absent[0]!r}; its own "
            f"ids look like {found[0]!r}. Give it and the labels the same ids, in a column named id."
        )
    return [position[name] for name in wanted]


def refuse_repeats(ids: Sequence[str], where: object) -> None:
    name, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where} has the id {name!r} {count} times. Give each item one row and its own id.")


def id_column(header: list[str]) -> int | None:
    """The column of ids. A named one wins over the unnamed row numbers that pandas and R put first."""
    columns = [at for at, cell in enumerate(header) if heading(cell) in ID_HEADINGS]
    ranks = {"id": 0, "": 2, "unnamed: 0": 2, "index": 2}
    return min(columns, key=lambda at: ranks.get(heading(header[at]), 1), default=None)


def _text_numbers(path: Path) -> Numbers:
    table = read_text(path, OwnHeader(_heads_numbers))
    names = table.header or []
    described = {
        at
        for at, name in enumerate(names)
        if heading(name) in (*ID_HEADINGS, *LABEL_HEADINGS, *PART_HEADINGS)
    }
    ids_at = id_column(names)
    if ids_at is None and _is_word(table.columns[0][0].as_py()) and 0 not in described:
        ids_at = 0
    kept = [at for at in range(len(table.columns)) if at != ids_at and at not in described]
    if not kept:
        raise InputError(f"{path} has no column of numbers. Separate its cells with commas or tabs.")
    values = np.empty((len(table.columns[0]), len(kept)), np.float32)
    for start in range(0, len(kept), COLUMNS_AT_ONCE):
        some = kept[start : start + COLUMNS_AT_ONCE]

        def place(row: int, at: int, some: list[int] = some) -> str:
            return f"{table.place(row)}, column {some[at] + 1}"

        values[:, start : start + len(some)] = as_numbers([table.columns[at] for at in some], place)
    ids = None if ids_at is None else table.texts(ids_at)
    return Numbers(values, ids, table.header and [names[at] for at in kept])


def _heads_numbers(cells: list[str], body: list[list[str]]) -> bool:
    if len(cells) > 1 and cells == [str(at) for at in range(len(cells))]:  # pandas' own column names
        return any("." in cell or "," in cell for row in body[:1] for cell in row)
    return all(map(_is_word, cells[1:] or cells))


def _is_word(cell: str) -> bool:
    return has_value(cell) and not is_number(cell)

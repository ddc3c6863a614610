"""Any supported file as named columns, held whole, with its header and ids settled."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.truth_names import plain
from latefusion.io.columns.column_names import names_id, names_index
from latefusion.io.columns.header_rule import PredictionHeader
from latefusion.io.files import split_member
from latefusion.io.formats.cell_text import is_number, spelling_key, trimmed
from latefusion.io.formats.matlab import matlab_array, matlab_names
from latefusion.io.formats.numbers import as_numbers
from latefusion.io.formats.numpy_files import npy_array, npz_array, npz_names
from latefusion.io.formats.opening import find_format, open_table
from latefusion.io.formats.table import Column, blank_rows, damage_explained
from latefusion.io.options import ReadOptions

__all__ = ["NamedTable", "is_number", "read_table", "rows_by_id", "spelling_key"]


@dataclass(frozen=True)
class NamedTable:
    path: str
    columns: dict[str, Column]  # without those of the ids; by heading, or else by number from 1
    has_header: bool
    ids: list[str] | None
    id_names: tuple[str, ...]
    n_rows: int
    place: Callable[[int], str]  # a row's file and line

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, *headings: str) -> str | None:
        """The column with the first of these headings, whatever its letter case and punctuation."""
        own = {plain(name): name for name in self.columns}
        return next((own[key] for key in map(plain, headings) if key in own), None)

    def texts(self, name: str) -> list[str]:
        return trimmed(self._column(name)).to_pylist()

    def numbers(self, names: Sequence[str]) -> Floats:
        """(rows, names), with NaN for an empty cell."""
        columns = list(map(self._column, names))
        return as_numbers(columns, lambda row, at: f"{self.place(row)}, column {names[at]!r}")

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"{self.path}: {unknown_name('column', name, self.columns)}")
        return self.columns[name]


def read_table(path: str | os.PathLike[str], options: ReadOptions = ReadOptions()) -> NamedTable:  # noqa: B008
    from pathlib import Path

    path = str(path)
    file, member = split_member(path)
    with damage_explained(path):
        kind = find_format(path, at := Path(file))
        if kind in ("npy", "npz", "matlab"):
            if kind == "npy":
                array = np.asarray(npy_array(path, at))
            else:
                held = npz_names(path, at) if kind == "npz" else matlab_names(path, at)
                if member not in held and (member or len(held) != 1):
                    raise InputError(f"{path} holds the arrays {', '.join(held)}. Name one, as in FILE:NAME.")
                name = member or held[0]
                array = npz_array(path, at, name) if kind == "npz" else matlab_array(at, name)
                array = array.T if kind == "matlab" and len(array) == 1 else array
            cells = {str(k + 1): pa.array(own) for k, own in enumerate(array.reshape(len(array), -1).T)}
            return NamedTable(path, cells, False, None, (), len(array), lambda row: f"{path}, index {row}")
        table = open_table(path, at, PredictionHeader(options), sheet=member, header=options.header)
        block = [pa.concat_arrays(parts) for parts in zip(*(b for b, _ in table.blocks()), strict=True)]
    rows = np.flatnonzero(~blank_rows(block)) if block else np.empty(0, int)
    if not len(rows):
        raise InputError(f"{path} has no items. Add rows.")
    headings = table.names or [""] * table.width
    cells = {name or str(k + 1): block[k].take(rows) for k, name in enumerate(headings)}
    whole = NamedTable(
        path, cells, bool(table.names), None, (), len(rows), lambda r: table.place(int(rows[r]))
    )
    first = whole.texts(whole.names[0])
    index = [name for name, own in zip(cells, table.names or [], strict=False) if names_index(own)]
    words = (
        whole.names[:1]
        if len(cells) > 1 and len(set(first)) == len(first) and not is_number(first[0])
        else []
    )
    keys = [] if options.no_id else [*options.id_column] or [*filter(names_id, cells), *index, *words][:1]
    ids = ["|".join(parts) for parts in zip(*map(whole.texts, keys), strict=True)] or None
    if ids and len(set(ids)) < len(ids):
        raise InputError(f"{path} has a duplicate id in {keys[0]!r}. Keep one row for each item.")
    kept = {name: column for name, column in cells.items() if name not in (*keys, *index)}
    return replace(whole, columns=kept, ids=ids, id_names=tuple(keys))


def rows_by_id(found: Sequence[str], wanted: Sequence[str], where: object, *, required: bool = True) -> Ints:
    """The row in `found` of each wanted id. One that it lacks is refused, or else gets -1."""
    position = {name: row for row, name in enumerate(found)}
    rows = np.array([position.get(name, -1) for name in wanted], np.intp)
    if required and len(absent := np.flatnonzero(rows < 0)):
        raise InputError(
            f"{where} has no row for {len(absent):,} of the items, such as {wanted[absent[0]]!r}; its own "
            f"ids look like {found[0]!r}. Give both files the same ids, in a column named id."
        )
    return rows

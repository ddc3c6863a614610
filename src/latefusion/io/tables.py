"""Any supported file as named columns, held whole, with its header and ids settled."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.headings import plain
from latefusion.inputs.rules import Ambiguous
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.arrow import Column, from_numpy, texts
from latefusion.io.formats.cells import as_numbers, as_texts, is_number, spelling_key
from latefusion.io.formats.opening import Opener
from latefusion.io.formats.table import Table
from latefusion.io.joining.ids import ABSENT, check_unique, rows_of
from latefusion.io.options import ReadOptions, Refusal
from latefusion.io.roles.from_table import Rows
from latefusion.io.roles.keys import find_ids
from latefusion.io.roles.sample import Sample, names, of_kind, without
from latefusion.io.roles.source import Source

__all__ = ["NamedTable", "is_number", "read_array", "read_table", "rows_by_id", "spelling_key"]

COLUMNS_AT_ONCE = 256  # Arrow holds at most 2 GB of text in one array


@dataclass(frozen=True)
class NamedTable:
    path: str
    columns: dict[str, Column]  # without those of the ids; by heading, or else by number from 1
    has_header: bool
    ids: list[str] | None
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
        return as_texts(self._column(name)).to_pylist()

    def numbers(self, names: Sequence[str]) -> Floats:
        """(rows, names), with NaN for an empty cell."""
        values = np.empty((self.n_rows, len(names)))
        for start in range(0, len(names), COLUMNS_AT_ONCE):
            some = names[start : start + COLUMNS_AT_ONCE]

            def place(row: int, at: int, some: Sequence[str] = some) -> str:
                return f"{self.place(row)}, column {some[at]!r}"

            values[:, start : start + len(some)] = as_numbers(list(map(self._column, some)), place)
        return values

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"{self.path}: {unknown_name('column', name, self.columns)}")
        return self.columns[name]


def read_table(path: str | os.PathLike[str], options: ReadOptions = ReadOptions()) -> NamedTable:  # noqa: B008
    """FILE:PART names a sheet or an array. The columns of an array are numbered from 1."""
    try:
        with Opener() as opener, opener.open(str(path), options) as opened:
            return _from_array(opened) if isinstance(opened, ArrayFile) else _from_table(opened, options)
    except Ambiguous as doubt:
        raise Refusal(doubt.cause, doubt.readings, options.command) from None


def read_array(path: str | os.PathLike[str]) -> Array:
    """The array of a .npy file, or one of a .npz or .mat file: the only one, or that of FILE:NAME."""
    with Opener() as opener, opener.open(str(path), ReadOptions()) as opened:
        if not isinstance(opened, ArrayFile):
            raise InputError(f"{path} is not a .npy, .npz or .mat file. Replace it.")
        return np.array(opened.load(opened.only(opened.names)))


def rows_by_id(found: Sequence[str], wanted: Sequence[str], where: object, *, required: bool = True) -> Ints:
    """The row in `found` of each wanted id. One that it lacks is refused, or else gets -1."""
    taken = rows_of(*(pa.chunked_array([texts(ids)]) for ids in (wanted, found)))
    rows = np.arange(len(wanted)) if taken is None else taken.astype(np.intp)
    if required and len(absent := np.flatnonzero(rows == ABSENT)):
        raise InputError(
            f"{where} has no row for {len(absent):,} of the items, such as {wanted[absent[0]]!r}; its own "
            f"ids look like {found[0]!r}. Give both files the same ids, in a column named id."
        )
    return rows


def _from_array(file: ArrayFile) -> NamedTable:
    array = np.asarray(file.load(file.only(file.names)))
    cells = {str(at): from_numpy(np.array(own)) for at, own in enumerate(array.reshape(len(array), -1).T, 1)}
    return NamedTable(file.path, cells, False, None, len(array), lambda row: f"{file.path}, index {row}")


def _from_table(table: Table, options: ReadOptions) -> NamedTable:
    sample = Sample(table, options)
    keys = sample.named(options.id_column)
    for absent in (name for name in options.id_column if name not in names(keys)):
        raise InputError(f"{table.path}: {unknown_name('column', absent, names(sample.fields))}")
    # Here a column of whole numbers may be a feature, so only its heading can make it the ids.
    usable = [one for one in sample.free if one.kind or not one.is_numeric]
    keys = [] if options.no_id else keys or find_ids(sample, usable)
    kept = without(sample.free + sample.named([*options.label_column]), keys, of_kind(sample.free, "index"))
    sample.check_names([one for one in keys if one.heading] + kept)
    rows = Rows(table, keys, kept)
    for _ in rows:
        pass
    ids = rows.take_ids()
    check_unique(Source(table.path, rows.n_items, ids, rows.place, [], ""))
    listed = None if ids is None else ids.to_pylist()
    return NamedTable(table.path, rows.take_columns(), sample.has_header, listed, rows.n_items, rows.place)

"""Reading a dataset's precomputed features and distances."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from latefusion.arrays import Array, Floats
from latefusion.errors import InputError
from latefusion.inputs.headings import kind_of, plain
from latefusion.io.tables import read_array, read_table, rows_by_id
from latefusion.pipeline.datasets.local import ARRAY_SUFFIXES
from latefusion.pipeline.datasets.own.roles import PART_HEADINGS
from latefusion.pipeline.datasets.source import MatrixKind, Settings, fetch_again, stored_matrix
from latefusion.pipeline.job import WARNING, log
from latefusion.pipeline.manifest import Manifest

# Distances computed in single precision can fall just below zero.
ROUNDING = 1e-5
LABEL_HEADINGS = ("label", "labels", "class", "truth", "target", "category")
# Columns that describe an item. As features they could hand the classifier its answer.
NO_FEATURES = {
    *LABEL_HEADINGS,
    *PART_HEADINGS,
    "fold",
    "id",
    "ids",
    "item",
    "file",
    "filename",
    "image",
    "video",
}
ITEMS_TO_TELL_A_COPY = 20  # among fewer, a column may follow the labels by chance


class Numbers(NamedTuple):
    values: Floats  # (rows, columns)
    ids: list[str] | None = None
    columns: list[str] | None = None


def read_matrix(manifest: Manifest, name: str, own: Settings | None = None) -> tuple[Floats, MatrixKind]:
    """Features (n, d) or distances (n, n) in single precision and manifest order, and which they are.

    `own` is the matrix's entry in `local.own_matrices`, if it is a user's and not the dataset's.
    An item that the matrix lacks is a row of NaN.
    """
    stored: dict[str, Any]
    if own:
        if not Path(own["file"]).is_file():
            raise InputError(
                f"sources.{manifest.name} names {own['file']}, a file that does not exist. Correct the path."
            )
        stored = stored_matrix(own["kind"], len(manifest), (own["file"], own["member"]))
    elif name in manifest.matrices:
        stored = manifest.matrices[name]
    else:
        parts = [f"{manifest.name} has no matrix {name!r}.", *manifest.notes]
        if manifest.matrices:
            parts.append(f"It has {', '.join(manifest.matrices)}.")
        raise InputError(
            f"{' '.join(parts)} Put what is missing in data_dir, or {fetch_again(manifest.name)}"
        )
    where = " and ".join(f"{file}:{member}" if member else file for file, member in stored["files"])
    table = _stacked([_numbers(file, member, manifest.reserved) for file, member in stored["files"]], where)
    if table.ids is None:
        _check_count(table.values, stored["count"], where)
        rows = stored.get("rows") or range(stored["count"])
    else:
        rows = rows_by_id(table.ids, manifest.ids, where).tolist()
    values = table.values[rows]
    if stored["kind"] == "distances":
        values = values[:, _distance_columns(table, rows, manifest.ids, where)]
    elif own:
        values = _without_labels(values, table.columns, manifest, where)
    present = np.asarray(~np.isnan(values).all(axis=1))
    needed = present[:, None] & (present if stored["kind"] == "distances" else True)
    _refuse(needed & ~np.isfinite(values), "is missing, infinite or too large", manifest, where)
    if stored["kind"] == "distances":
        slack = ROUNDING * np.nanmax(values)
        _refuse(values < -slack, "is negative, so these are not distances", manifest, where)
        if np.nanmean(values.diagonal()) > np.nanmean(values):
            raise InputError(f"{where} is largest on its diagonal: it holds similarities. Give distances.")
        values = np.maximum(values, 0)
    return np.ascontiguousarray(values), stored["kind"]


def _numbers(file: str, member: str | None, reserved: list[str]) -> Numbers:
    """A matrix in single precision, with the ids and headings that a table gives it."""
    path = f"{file}:{member}" if member else file
    with np.errstate(over="ignore"):  # what overflows is reported as infinite
        if file.lower().endswith(ARRAY_SUFFIXES):
            array = read_array(path)
            if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
                raise InputError(
                    f"{path} holds {array.dtype} of shape {array.shape}. Save numbers, one row for each item."
                )
            return Numbers(array.reshape(len(array), -1).astype(np.float32))
        table = read_table(path)
        names = table.names
        if table.has_header and set(names) != set(table.ids or ()):  # distances are headed by their ids
            # Headings that are numbers only count columns, in the labels' file as here.
            barred = NO_FEATURES | {plain(name) for name in reserved if not name.isdigit()}
            names = [
                name
                for name in names
                if plain(name) not in barred and not plain(name).endswith("_id") and kind_of(name) != "group"
            ]
        if not names:
            raise InputError(f"{path} has no column of numbers. Separate its cells with commas or tabs.")
        return Numbers(
            table.numbers(names).astype(np.float32), table.ids, names if table.has_header else None
        )


def _without_labels(values: Floats, headings: list[str] | None, manifest: Manifest, where: str) -> Floats:
    """Less any column that is the labels in another coding: one whole number for each class."""
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    if manifest.multi_label or len(rows) < ITEMS_TO_TELL_A_COPY:
        return values
    _, first, labels = np.unique(manifest.single_labels()[rows], return_index=True, return_inverse=True)

    def is_copy(codes: Array, column: Array) -> bool:
        whole = len(set(codes)) == len(codes) > 1 and (codes == codes.round()).all()
        return bool(whole and (codes[labels] == column[rows]).all())

    found = [at for at, codes in enumerate(values[rows[first]].T) if is_copy(codes, values[:, at])]
    if len(found) == values.shape[1]:
        raise InputError(f"{where} holds only the labels. Name a matrix of features.")
    for at in found:
        name = repr(headings[at]) if headings else at + 1
        log.warning("%s%s: column %s repeats the labels, so it is not a feature.", WARNING, where, name)
    return np.delete(values, found, axis=1) if found else values


def _stacked(tables: list[Numbers], where: str) -> Numbers:
    if len({table.values.shape[1] for table in tables}) > 1:
        raise InputError(f"{where} differ in their number of columns. Replace them.")
    return tables[0] if len(tables) == 1 else Numbers(np.concatenate([table.values for table in tables]))


def _check_count(values: Floats, count: int, where: str) -> None:
    if len(values) != count:
        cure = "Give each item one row, or give both files a column named id"
        if values.shape[1] == count:
            cure = "Transpose it, so that each item is a row"
        elif abs(len(values) - count) == 1:
            cure = "If a first line is a header, name its columns with words, and the labels' column label"
        raise InputError(f"{where} has {len(values):,} rows, but there are {count:,} labelled items. {cure}.")


def _distance_columns(table: Numbers, rows: Sequence[int], ids: list[str], where: str) -> Sequence[int]:
    height, width = table.values.shape
    if height != width:
        raise InputError(f"{where} is {height:,} by {width:,}, but distances need one column for each row.")
    if table.ids and table.columns and set(table.columns) == set(table.ids):
        return rows_by_id(table.columns, ids, where).tolist()
    return rows


def _refuse(faulty: Any, fault: str, manifest: Manifest, where: str) -> None:
    if faulty.any():
        row, column = np.unravel_index(faulty.argmax(), faulty.shape)
        raise InputError(
            f"{where}: the value of item {manifest.ids[row]!r} in column {column + 1} {fault}. Correct it."
        )

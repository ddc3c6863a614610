"""Reading a dataset's precomputed features and distances."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.headings import PART_HEADINGS, kind_of, plain
from latefusion.io.tables import read_array, read_table, rows_by_id
from latefusion.pipeline.datasets.local import ARRAY_SUFFIXES
from latefusion.pipeline.datasets.own.roles import naming_keys, read_options, refuse_unused
from latefusion.pipeline.datasets.source import MatrixKind, Settings, fetch_again, stored_matrix
from latefusion.pipeline.job import WARNING, log
from latefusion.pipeline.manifest import Manifest

# Distances computed in single precision can fall just below zero.
ROUNDING = 1e-5
LABEL_HEADINGS = ("label", "labels", "class", "truth", "target", "category")
ID_HEADINGS = ("id", "ids", "item", "file", "filename", "image", "video")
# Columns that describe an item. As features they could hand the classifier its answer.
NO_FEATURES = {*LABEL_HEADINGS, *ID_HEADINGS, *PART_HEADINGS, "fold"}
ITEMS_TO_TELL_A_COPY = 20  # among fewer, a column may follow the labels by chance


class Numbers(NamedTuple):
    values: Floats  # (rows, columns)
    ids: list[str] | None = None
    columns: list[str] | None = None


@naming_keys()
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
    table = _stacked([_numbers(file, member, manifest, own or {}) for file, member in stored["files"]], where)
    if table.ids is None:
        _check_count(table.values, stored["count"], where)
        rows = stored.get("rows") or range(stored["count"])
    else:
        rows = matched_rows(table.ids, manifest.ids if manifest.has_ids else None, len(manifest), where)
    values = table.values[rows]
    if stored["kind"] == "distances":
        values = values[:, _distance_columns(table, rows, manifest.ids, where)]
    elif own:
        values = without_answers(values, table.columns, manifest, where)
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


def matched_rows(found: list[str], ids: list[str] | None, n_items: int, where: object) -> list[int]:
    """Each labelled item's row in a file with ids. If the labels have none, those may only count the rows."""
    if ids is None and found != [str(row) for row in range(n_items)]:  # such as a shuffled frame's index
        raise InputError(
            f"{where} has ids, such as {found[0]!r}, and the labels have none. Give both files a column "
            "named id, or remove it and keep their rows in one order."
        )
    return rows_by_id(found, ids or found, where).tolist()


def _numbers(file: str, member: str | None, manifest: Manifest, own: Settings) -> Numbers:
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
        if (stated := read_options(own)).id_column and set(stated.id_column) <= set(table.names):
            table = read_table(path, stated)
        names = table.names
        if table.has_header and set(names) != set(table.ids or ()):  # distances are headed by their ids
            # Headings that are numbers only count columns, in the labels' file as here.
            barred = NO_FEATURES | {plain(name) for name in manifest.reserved if not name.isdigit()}
            names = [
                name
                for name in names
                if plain(name) not in barred and not plain(name).endswith("_id") and kind_of(name) != "group"
            ]
            settled = {
                "groups": manifest.grouped_by,
                "parts": "test" in manifest.parts or manifest.ranking_splits,
            }
            unset = [key for key in settled if own and not settled[key] and key not in own]
            others = {name: table.texts(name) for name in set(table.names) - set(names)}
            refuse_unused(manifest.name, path, others, unset)
        if not names:
            raise InputError(f"{path} has no column of numbers. Separate its cells with commas or tabs.")
        return Numbers(
            table.numbers(names).astype(np.float32), table.ids, names if table.has_header else None
        )


def without_answers(values: Floats, headings: Sequence[str] | None, manifest: Manifest, where: str) -> Floats:
    """Less the columns that give the class away under any heading: the labels in some coding, and ids."""
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    if len(rows) < ITEMS_TO_TELL_A_COPY:
        return values
    present = values if len(rows) == len(values) else values[rows]
    found = dict.fromkeys(_counters(present), "numbers the items")
    if not manifest.multi_label:
        found |= dict.fromkeys(_label_codes(present, manifest.single_labels()[rows]), "repeats the labels")
    if len(found) == values.shape[1]:
        raise InputError(f"{where} holds only the labels or the ids. Name features.")
    for at, fault in found.items():
        name = repr(headings[at]) if headings else at + 1
        log.warning("%s%s: column %s %s, so it is not a feature.", WARNING, where, name, fault)
    return np.delete(values, list(found), axis=1) if found else values


def _counters(values: Floats) -> list[int]:
    """The columns that hold each of a run of whole numbers once. Items are often numbered class by class."""
    spanning = np.flatnonzero(np.ptp(values, axis=0) == len(values) - 1).tolist()
    return [at for at in spanning if (np.diff(np.sort(values[:, at])) == 1).all()]


def _label_codes(values: Floats, labels: Ints) -> list[int]:
    """The columns with a value of its own for each class, and the marks of single classes if all have one."""
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    fixed = np.flatnonzero((values == values[first][labels]).all(axis=0)).tolist()
    counts = {at: sorted(np.unique(values[first, at], return_counts=True)[1].tolist()) for at in fixed}
    codes = [at for at in fixed if len(counts[at]) == len(first) > 1]
    marks = [at for at in fixed if counts[at] == [1, len(first) - 1]]
    return codes + (marks if len(marks) >= len(first) - 1 else [])  # one class may go unmarked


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

"""Reading a dataset's precomputed features and distances."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.pipeline.datasets.own.tables import Numbers, read_numbers, rows_by_id
from latefusion.pipeline.datasets.source import MatrixKind, Settings, fetch_again, stored_matrix
from latefusion.pipeline.manifest import Manifest

# Distances computed in single precision can fall just below zero.
ROUNDING = 1e-5


def read_matrix(manifest: Manifest, name: str, own: Settings | None = None) -> tuple[Floats, MatrixKind]:
    """Features (n, d) or distances (n, n) in single precision and manifest order, and which they are.

    `own` is the matrix's entry in `local.own_matrices`, if it is a user's and not the dataset's.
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
    table = _stacked([read_numbers(Path(file), member) for file, member in stored["files"]], where)
    if table.ids is None:
        _check_count(table.values, stored["count"], where)
        rows = stored.get("rows") or range(stored["count"])
    else:
        rows = rows_by_id(table.ids, manifest.ids, where)
    values = table.values[rows]
    if stored["kind"] == "distances":
        values = values[:, _distance_columns(table, rows, manifest.ids, where)]
    _refuse(~np.isfinite(values), "is missing, infinite or too large", manifest, where)
    if stored["kind"] == "distances":
        slack = ROUNDING * values.max()
        _refuse(values < -slack, "is negative, so these are not distances", manifest, where)
        if values.diagonal().mean() > values.mean():
            raise InputError(f"{where} is largest on its diagonal: it holds similarities. Give distances.")
        values = np.maximum(values, 0)
    return np.ascontiguousarray(values), stored["kind"]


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
        return rows_by_id(table.columns, ids, where)
    return rows


def _refuse(faulty: Any, fault: str, manifest: Manifest, where: str) -> None:
    if faulty.any():
        row, column = np.unravel_index(faulty.argmax(), faulty.shape)
        raise InputError(
            f"{where}: the value of item {manifest.ids[row]!r} in column {column + 1} {fault}. Correct it."
        )

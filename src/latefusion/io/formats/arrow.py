"""To and from Arrow's arrays. Its own converters import pandas, which takes longer than a small file does."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Array

Column = Any  # a pyarrow Array or ChunkedArray


def texts(values: Iterable[str]) -> Column:
    encoded = [value.encode(errors="replace") for value in values]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def scalar(text: str) -> pa.Scalar:
    return texts([text])[0]


def from_numpy(values: Array) -> Column:
    """NaN and None become null."""
    if values.dtype.kind in "OUS":
        cells = values.astype(str).tolist() if values.dtype.kind == "S" else values.tolist()
        position = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        distinct = nulled(
            texts(map(str, position)), from_numpy(np.array([c is None for c in position], bool))
        )
        return distinct.take(from_numpy(np.fromiter(map(position.get, cells), np.int32, len(cells))))
    if values.dtype.kind == "b":
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    kind = np.result_type(values.dtype, np.float32 if values.dtype.kind == "f" else values.dtype)
    data = pa.py_buffer(np.ascontiguousarray(values, kind.newbyteorder("=")))
    column = pa.Array.from_buffers(pa.from_numpy_dtype(kind), len(values), [None, data])
    return nulled(column, pc.is_nan(column)) if kind.kind == "f" else column


def to_numpy(column: Column, null: float = -1) -> Array:
    """Numbers or booleans, as an array that may be read-only."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8()), 0).view(bool)
    if column.null_count:
        column = column.fill_null(from_numpy(np.array([str(null)]))[0].cast(column.type))
    return np.from_dlpack(column)


def nulled(column: Column, where: Column) -> Column:
    return pc.if_else(where, pa.nulls(1, column.type)[0], column) if pc.any(where).as_py() else column


def first_true(where: Column) -> int | None:
    return int(to_numpy(where).argmax()) if pc.any(where).as_py() else None

"""Parquet files, read in blocks."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from latefusion.io.formats.arrow import Column, from_numpy, texts
from latefusion.io.formats.table import Block, Table
from latefusion.io.messages import SPLIT_CURE, check_size

BLOCK_CELLS = 1 << 20


def parquet_table(path: str, location: Path) -> Table:
    file = parquet.ParquetFile(location, buffer_size=1 << 16, pre_buffer=False)
    schema, n_rows = file.schema_arrow, file.metadata.num_rows
    check_size(path, "items", n_rows, SPLIT_CURE)
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores an evenly spaced index as a description, and any other as the last column.
    ranges = [
        index
        for index in indexes
        if isinstance(index, dict)
        and (index["name"] is not None or (index["start"], index["step"]) != (0, 1))
        and len(range(index["start"], index["stop"], index["step"])) == n_rows
    ]
    stored = [schema.names.index(name) for name in indexes if name in schema.names]
    order = stored + [at for at in range(len(schema)) if at not in stored]
    names = [str(index["name"] or "") for index in ranges] + [schema.names[at] for at in order]
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    n_cells = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))

    def blocks() -> Iterator[tuple[Block, float]]:
        done = 0
        for batch in file.iter_batches(max(1024, BLOCK_CELLS * n_rows // max(n_cells, 1)), use_threads=False):
            rows = np.arange(done, done := done + len(batch))
            block = [from_numpy(index["start"] + index["step"] * rows) for index in ranges]
            block += [_cells(_period_texts(batch.column(at), schema.field(at))) for at in order]
            yield block, done / n_rows

    return Table(path, names, blocks(), lambda row: f"{path}, row {row + 1}", len(stored))


def _period_texts(column: Column, field: pa.Field) -> Column:
    """pandas stores a period as a count. Arrow knows the type only once pandas has told it."""
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(notes[b"ARROW:extension:metadata"])["freq"]
    elif getattr(field.type, "extension_name", "") == "pandas.period":
        frequency, column = field.type.freq, column.storage
    else:
        return column
    import pandas as pd

    return texts(
        "" if at is None else str(pd.Period(ordinal=at, freq=frequency)) for at in column.to_pylist()
    )


def _cells(column: Column) -> Column:
    """A column as numbers, booleans, text or nested values. A time is spelt as pandas writes it to CSV."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _cells(column.dictionary_decode())
    if pa.types.is_temporal(kind):
        times = column.to_pandas()
        return texts(times.astype(str).where(times.notna(), ""))
    if isinstance(kind, pa.BaseExtensionType):
        return _cells(column.storage)
    if pa.types.is_map(kind):
        return [cell and dict(cell) for cell in column.to_pylist()]
    if pa.types.is_nested(kind):
        return column.to_pylist()
    if kind == pa.binary(16):
        return texts(str(uuid.UUID(bytes=cell)) if cell else "" for cell in column.to_pylist())
    if kind in (pa.binary(), pa.large_binary()):
        return texts(_decoded(cell or b"") for cell in column.to_pylist())
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return column
    return column.cast(pa.string())


def _decoded(cell: bytes) -> str:
    """Bytes are text, unless they are a UUID or a hash."""
    text = cell.decode(errors="surrogateescape")
    if text.isprintable():
        return text
    return str(uuid.UUID(bytes=cell)) if len(cell) == 16 else cell.hex()

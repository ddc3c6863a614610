"""Parquet files, read in blocks."""

import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from latefusion.io.formats.table import NESTED, Block, Table
from latefusion.io.limits import check_size

BLOCK_CELLS = 1 << 20


class ParquetTable(Table):
    def __init__(self, path: str, location: Path) -> None:
        self.path = path
        self.file = parquet.ParquetFile(location, buffer_size=1 << 16, pre_buffer=False)
        schema = self.file.schema_arrow
        check_size(path, "items", self.file.metadata.num_rows, "Split the file, and use --save and --load.")
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        # pandas stores an evenly spaced index as a description, and any other as the last column.
        self.ranges = [
            index
            for index in indexes
            if isinstance(index, dict)
            and (index["name"] is not None or (index["start"], index["step"]) != (0, 1))
            and len(range(index["start"], index["stop"], index["step"])) == self.file.metadata.num_rows
        ]
        stored = [schema.names.index(name) for name in indexes if name in schema.names]
        self.order = stored + [at for at in range(len(schema)) if at not in stored]
        self.n_index_columns = len(stored)
        names = [str(index["name"] or "") for index in self.ranges] + [schema.names[at] for at in self.order]
        self.names = [name.strip() for name in names]
        self.width = len(names)

    def blocks(self) -> Iterator[tuple[Block, float]]:
        done = 0
        for batch in self.file.iter_batches(max(1024, BLOCK_CELLS // max(self.width, 1)), use_threads=False):
            rows = np.arange(done, done + len(batch))
            columns = [batch.column(at) for at in self.order]
            done += len(batch)
            block = [pa.array(index["start"] + index["step"] * rows) for index in self.ranges]
            yield block + [_flat(column) for column in columns], done / self.file.metadata.num_rows

    def place(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"


def _flat(column: pa.Array) -> pa.Array:
    """A column as numbers, booleans or text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _flat(column.dictionary_decode())
    if isinstance(kind, pa.BaseExtensionType):
        return _flat(column.storage)
    if pa.types.is_nested(kind):
        return pa.repeat(NESTED, len(column))
    if kind == pa.binary(16):
        return pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in column.to_pylist()], pa.string())
    if kind in (pa.binary(), pa.large_binary()):
        return pa.array([cell and _decoded(cell) for cell in column.to_pylist()], pa.string())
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

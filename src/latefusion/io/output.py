"""Writing results, whole or not at all."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Array, Floats
from latefusion.atomic import atomic_path
from latefusion.errors import InputError
from latefusion.inputs.predictions import row_chunks
from latefusion.io.formats.arrow import Column, from_numpy, scalar, texts
from latefusion.io.formats.cells import EMPTY, FORMULA
from latefusion.io.formats.opening import same_file, split_member
from latefusion.io.joining.model_names import Argument
from latefusion.io.reading import Loaded
from latefusion.io.roles.sample import ID_SEPARATOR
from latefusion.io.roles.source import Ids

STANDARD_OUTPUT = "-"
CONFIDENCE_DIGITS = 6
UNWRITTEN_SUFFIXES = (
    ".xlsx",
    ".xls",
    ".ods",
    ".npy",
    ".npz",
    ".mat",
    ".json",
    ".jsonl",
    ".zip",
    ".bz2",
    ".xz",
)

Details = dict[str, Array] | None  # further columns, with a value for each item


def check_outputs(
    table: str | None, inputs: Iterable[str | None], model: str | None = None, *, page: bool = False
) -> None:
    """Refuse, before any long work, an output that would replace an input or cannot be written."""
    taken = [split_member(Argument.parse(text).path)[0] for text in inputs if text]
    if table and Path(table).suffix.lower() in UNWRITTEN_SUFFIXES + (() if page else (".html", ".htm")):
        raise InputError(f"Cannot write {table}. End its name in .csv, .tsv, .csv.gz or .parquet.")
    for path in (table, model):
        if path is None or (path is table and (path == STANDARD_OUTPUT or _is_stream(path))):
            continue
        if any(same_file(path, other) for other in taken):
            raise InputError(f"{path} is also an input or another output, and would be lost. Use a new name.")
        taken.append(path)
        target = Path(path).resolve()
        if path.endswith(("/", os.sep)) or (target.exists() and not target.is_file()):
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Use another name.")
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Use a folder that exists and that you can write to."
            ) from None


def fused_batches(
    ids: Ids | None, labels: Array, confidence: Floats, details: Details = None
) -> Iterator[pa.RecordBatch]:
    """A label that is None, and a number that is NaN, leave their cells empty."""
    columns = {"label": labels.astype(object, copy=False), "confidence": confidence, **(details or {})}
    for rows in row_chunks(len(labels), 3):
        cells = [_id_cells(ids, rows), *(_rounded(values[rows]) for values in columns.values())]
        yield pa.RecordBatch.from_arrays(cells, ["id", *columns])


def probability_batches(
    loaded: Loaded,
    probabilities: Array,
    classes: Array | None = None,
    details: Details = None,
    kind: pa.DataType | None = None,
) -> Iterator[pa.RecordBatch]:
    """(n, C) values under the input's own headings, in its order. `classes` are those of their columns."""
    names = [str(name) for name in (loaded.predictions.layout.classes if classes is None else classes)]
    position = {name: at for at, name in enumerate(names)}
    own = [(heading, position[name]) for heading, name in loaded.score_headings if name in position]
    if not (len(own) == 1 and len(names) == 2):  # else the input had only the positive class
        own += [(names[at], at) for at in sorted(set(position.values()) - {at for _, at in own})]
    id_headings = [heading or "id" for heading in loaded.id_headings] if loaded.ids is not None else []
    headings = [*(id_headings or ["id"]), *(heading for heading, _ in own), *(details or {})]
    for rows in row_chunks(len(probabilities), len(own)):
        ids = [_id_cells(loaded.ids, rows)]
        if len(id_headings) > 1:
            parts = pc.split_pattern(ids[0], ID_SEPARATOR, max_splits=len(id_headings) - 1)
            ids = [pc.list_element(parts, at) for at in range(len(id_headings))]
        values = [from_numpy(probabilities[rows, at]) for _, at in own]
        values = [column.cast(kind or column.type) for column in values]
        further = [_rounded(column[rows]) for column in (details or {}).values()]
        yield pa.RecordBatch.from_arrays([*ids, *values, *further], headings)


def multilabel_batches(
    loaded: Loaded, flags: Array, classes: Array | None = None, details: Details = None
) -> Iterator[pa.RecordBatch]:
    """A column of 0 and 1 for each class."""
    return probability_batches(loaded, flags, classes, details, pa.int8())


def write_records(path: str | None, records: Sequence[dict[str, object]]) -> None:
    write_table(path, [pa.RecordBatch.from_pylist(list(records))])


def write_table(path: str | None, batches: Iterable[pa.RecordBatch]) -> None:
    """CSV, unless the name ends in .tsv or .parquet; compressed if it ends in .gz."""
    name = (path or "").lower()
    with _opened(path) as file, ExitStack() as stack:
        if name.endswith(".parquet"):
            from pyarrow import parquet

            writer = None
            for batch in batches:
                writer = writer or stack.enter_context(parquet.ParquetWriter(file, batch.schema))
                writer.write_batch(batch)
            return
        if name.endswith(".gz"):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        _write_text(file, batches, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


def _id_cells(ids: Ids | None, rows: slice) -> Column:
    return from_numpy(np.arange(rows.start, rows.stop)) if ids is None else ids[rows].combine_chunks()


def _rounded(values: Array) -> Column:
    return from_numpy(values.round(CONFIDENCE_DIGITS) if values.dtype.kind == "f" else values)


def _write_text(file: IO[bytes], batches: Iterable[pa.RecordBatch], delimiter: str) -> None:
    for at, batch in enumerate(batches):
        if at == 0:
            headings = _cells(texts(batch.schema.names), delimiter).to_pylist()
            file.write(f"{delimiter.join(headings)}\n".encode())
        cells = [_cells(column, delimiter) for column in batch.columns]
        lines = pc.binary_join_element_wise(*cells, scalar(delimiter))
        whole = pa.ListArray.from_arrays(from_numpy(np.array([0, len(lines)], np.int32)), lines)
        file.write(pc.binary_join(whole, scalar("\n"))[0].as_buffer().to_pybytes() + b"\n")


def _cells(column: Column, delimiter: str) -> Column:
    """Quoted where need be. What a spreadsheet would run as a formula gets an apostrophe."""
    text = column.cast(pa.string()).fill_null(EMPTY)
    if not pa.types.is_string(column.type):
        return text
    if not pc.any(pc.match_substring_regex(text, f'[{delimiter}"\r\n]|^{FORMULA}')).as_py():
        return text
    text = pc.replace_substring_regex(text, f"^({FORMULA})", r"'\1")
    text = pc.replace_substring(text, '"', '""')
    return pc.replace_substring_regex(text, f'(?s)^(.*[{delimiter}"\r\n].*)$', r'"\1"')


def _is_stream(path: str) -> bool:
    """A device or a pipe, which must be written to, not replaced."""
    return path in ("/dev/stdout", "/dev/stderr") or Path(path).is_char_device() or Path(path).is_fifo()


@contextmanager
def _opened(path: str | None) -> Iterator[IO[bytes]]:
    if path is None or path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif _is_stream(path):
        with Path(path).open("ab") as file:
            yield file
    else:
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            yield file

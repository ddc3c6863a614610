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
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from latefusion.arrays import Array, Floats
from latefusion.atomic import atomic_path
from latefusion.errors import InputError
from latefusion.inputs.predictions import row_chunks
from latefusion.io.columns.source import ID_SEPARATOR, Ids
from latefusion.io.files import same_file, split_member
from latefusion.io.formats.table import Column
from latefusion.io.matching.model_names import Argument
from latefusion.io.messages import counted, quoted, warn
from latefusion.io.reading import Loaded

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
FORMULA = r"^[=@]|^[-+].*[^0-9.,eE+-]|^[-+].*[0-9][-+]"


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


def fused_batches(ids: Ids | None, labels: Array, confidence: Floats) -> Iterator[pa.RecordBatch]:
    for rows in row_chunks(len(labels), 3):
        codes, distinct = pd.factorize(labels[rows])
        columns = {
            "id": np.arange(rows.start, rows.stop) if ids is None else ids[rows].combine_chunks(),
            "label": pa.array([str(label) for label in distinct]).take(codes),
            "confidence": confidence[rows].round(CONFIDENCE_DIGITS),
        }
        yield pa.record_batch(columns)


def probability_batches(
    loaded: Loaded, probabilities: Array, classes: Array | None = None
) -> Iterator[pa.RecordBatch]:
    """(n, C) values under the input's own headings, in its order. `classes` are those of their columns."""
    names = [str(name) for name in (loaded.predictions.layout.classes if classes is None else classes)]
    position = {name: at for at, name in enumerate(names)}
    own = [(heading, position[name]) for heading, name in loaded.score_headings if name in position]
    if not (len(own) == 1 and len(names) == 2):  # else the input had only the positive class
        own += [(names[at], at) for at in sorted(set(position.values()) - {at for _, at in own})]
    id_headings = [heading or "id" for heading in loaded.id_headings] if loaded.ids is not None else []
    headings = [*(id_headings or ["id"]), *(heading for heading, _ in own)]
    for rows in row_chunks(len(probabilities), len(own)):
        ids = [np.arange(rows.start, rows.stop) if loaded.ids is None else loaded.ids[rows].combine_chunks()]
        if len(id_headings) > 1:
            parts = pc.split_pattern(ids[0], ID_SEPARATOR, max_splits=len(id_headings) - 1)
            ids = [pc.list_element(parts, at) for at in range(len(id_headings))]
        values = probabilities[rows]
        yield pa.record_batch([*ids, *(values[:, at] for _, at in own)], names=headings)


def multilabel_batches(
    loaded: Loaded, flags: Array, classes: Array | None = None
) -> Iterator[pa.RecordBatch]:
    """A column of 0 and 1 for each class."""
    return probability_batches(loaded, flags.astype(np.int8), classes)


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


def _write_text(file: IO[bytes], batches: Iterable[pa.RecordBatch], delimiter: str) -> None:
    n_formulas, example = 0, ""
    for at, batch in enumerate(batches):
        headings = pa.array(batch.schema.names)
        if at == 0:
            file.write((delimiter.join(_cells(headings, delimiter).to_pylist()) + "\n").encode())
        for column in [headings] * (at == 0) + batch.columns:
            if pa.types.is_string(column.type):
                formulas = column.filter(pc.match_substring_regex(column, FORMULA))
                n_formulas += len(formulas)
                example = example or (formulas[0].as_py() if len(formulas) else "")
        lines = pc.binary_join_element_wise(
            *(_cells(column, delimiter) for column in batch.columns), delimiter
        )
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
        file.write(text.as_buffer().to_pybytes() + b"\n")
    if n_formulas:
        warn(
            f"A spreadsheet would run {counted(n_formulas, 'cell')} of the output, such as "
            f"{quoted(example)}, as a formula. They are written as typed, so import those columns as text."
        )


def _cells(column: Column, delimiter: str) -> Column:
    text = column.cast(pa.string()).fill_null("")
    if not pa.types.is_string(column.type):
        return text
    special = pc.match_substring_regex(text, f'[{delimiter}"\r\n]')
    if not pc.any(special).as_py():
        return text
    return pc.if_else(
        special, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text
    )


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

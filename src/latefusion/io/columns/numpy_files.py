"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.inputs.predictions import row_chunks
from latefusion.inputs.scores import has_fractions
from latefusion.io.columns.cells import LabelCoder, blank_missing, check_scores
from latefusion.io.columns.column_names import names_truth
from latefusion.io.columns.context import Context
from latefusion.io.columns.scratch import mapped
from latefusion.io.columns.source import Labels, Model, Scores, Source
from latefusion.io.formats.cell_text import (
    as_text,
    trimmed,
)
from latefusion.io.limits import check_size
from latefusion.io.messages import listed, quoted

PREDICTIONS: tuple[str, ...] = ("scores", "labels")  # the scores are read if a file has both
NAMES = ("models", "classes", "ids")


def read_npy(path: str, location: Path, context: Context) -> Source:
    with location.open("rb") as file:
        shape, fortran, dtype = _header(path, file)
        if location.stat().st_size < file.tell() + math.prod(shape) * dtype.itemsize:
            raise EOFError
        array = mapped(file, shape, dtype, file.tell(), "F" if fortran else "C")
    return _source(path, array, {}, context, context.options.missing, None)


def read_npz(path: str, location: Path, context: Context) -> Source:
    """Arrays `scores` or `labels`, in which -1 is no vote, and optionally `truth` and those of NAMES."""
    with zipfile.ZipFile(location) as archive:
        held = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        stated = context.options.truth_column
        truth = stated if stated in held else next(filter(names_truth, held), None)
        data = [name for name in held if name not in (*NAMES, truth, *context.options.ignore)]
        if context.as_truth:
            data = [truth] if truth else data
        else:
            data = [name for name in PREDICTIONS if name in data][:1] or data
        if len(data) != 1:
            wanted = "'truth'" if context.as_truth else "'scores' (items, models, classes) or 'labels'"
            raise InputError(f"{path} holds the arrays {listed(held)}. Call the one to read {wanted}.")
        array = _member(path, archive, data[0])
        extras = {name: _member(path, archive, name) for name in NAMES if name in held}
    for name, values in extras.items():
        if values.ndim != 1:
            raise InputError(f"{path}: {name!r} has shape {values.shape}. Save it as a list of names.")
    missing = context.options.missing
    layout = data[0] if data[0] in PREDICTIONS else None
    if "-1" not in (*(context.options.classes or ()), *map(as_text, extras.get("classes", ()))):
        missing += ("-1",) if layout == "labels" or context.as_truth else ()
    source = _source(path, array, extras, context, missing, layout)
    source.truth_name, source.columns = truth, tuple(held)
    return source


def _header(where: str, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read(file)
    if dtype.hasobject:
        raise InputError(
            f"{where} holds Python objects, which are never loaded, since they can run code. "
            "Save array.astype(str) for labels, or array.astype(float) for scores."
        )
    if dtype.kind not in "biufUS" or not 1 <= len(shape) <= 3 or 0 in shape:
        raise InputError(
            f"{where} is an array of {dtype} with shape {shape}. Save numbers or text as (items,), "
            "(items, models), (items, classes) or (items, models, classes)."
        )
    check_size(where, "items", shape[0], "Split the file, and use --save and --load.")
    check_size(where, "columns", max(shape[1:], default=1), "Put the items on the first axis.")
    check_size(where, "scores (items x models x classes)", math.prod(shape), "Split the file.")
    return shape, fortran, dtype


def _member(path: str, archive: zipfile.ZipFile, name: str) -> Array:
    where = f"{path}, array {quoted(name)}"
    with archive.open(f"{name}.npy") as file:
        shape, _, dtype = _header(where, file)
        size = math.prod(shape) * dtype.itemsize
        check_size(where, "bytes in one array of a .npz", size, "Save it as a .npy, which is read in chunks.")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _source(
    path: str,
    array: Array,
    extras: dict[str, Array],
    context: Context,
    missing: tuple[str, ...],
    hint: str | None,
) -> Source:
    def place(item: int, *rest: int) -> str:
        return f"{path}, index {[item, *rest][: array.ndim]}"

    def names(key: str, count: int) -> list[str]:
        if key in extras and extras[key].shape != (count,):
            raise InputError(f"{path}: {key!r} has shape {extras[key].shape}, but must name {count:,}.")
        return [as_text(name) for name in extras[key].tolist()] if key in extras and key != "ids" else []

    layout = _layout(path, array, context, hint, "models" in extras)
    width = 1 if array.ndim == 1 or (array.ndim == 2 and layout == "scores") else array.shape[1]
    given = [] if context.as_truth else names("models", width)
    model_names: list[str | None] = [*given] or [str(at) if width > 1 else None for at in range(width)]
    models: list[Model] = []
    if layout == "labels":
        classes = names("classes", extras["classes"].size) if "classes" in extras else []
        for at, name in enumerate(model_names):
            coder = LabelCoder(path, missing)
            for rows in row_chunks(len(array), width, 1 << 22):
                coder.add(_arrow(array[rows].reshape(-1, width)[:, at]))
            spellings, codes = coder.finish()
            spellings = _named_positions(spellings, classes)
            models.append(Labels(name, spellings, codes, lambda item, at=at: place(item, at)))  # type: ignore[misc]
    else:
        stored = _checked_scores(array, width, context, place)
        n_columns = math.prod(array.shape[1:]) // width
        classes = names("classes", max(n_columns, 2))
        models = [
            Scores(name, classes, stored, path, _part(array, layout, at))
            for at, name in enumerate(model_names)
        ]
    names("ids", len(array))
    ids = pa.chunked_array([trimmed(_arrow(extras["ids"]))]) if "ids" in extras else None
    return Source(path, len(array), None if context.options.no_id else ids, partial(place), models)


def _layout(path: str, array: Array, context: Context, hint: str | None, has_models: bool) -> str:
    stated, numeric = context.options.layout, array.dtype.kind not in "US"
    if context.as_truth:
        if array.size != len(array):
            raise InputError(f"{path} has shape {array.shape}, but the truth is one label for each item.")
        return "labels"
    if not numeric and (array.ndim == 3 or "scores" in (stated, hint) or stated == "binary"):
        raise InputError(f"{path} holds text, but scores must be numbers. Save array.astype(float).")
    if array.ndim == 3:
        return "scores"
    if stated in ("labels", "scores", "binary"):
        return stated
    if not numeric or hint == "labels":
        return "labels"
    top = array[:1000].reshape(-1, array.size // len(array)).astype(np.float64)
    top = top[~np.isnan(top).any(axis=1)]
    sum_to_one = (
        len(top) > 0 and top.shape[1] > 1 and top.min() >= 0 and np.allclose(top.sum(1), 1, atol=0.02)
    )
    if (
        hint is None
        and not (sum_to_one and context.several_files)
        and not has_fractions(array.reshape(len(array), -1), None)
    ):
        return "labels"
    if has_models and top.shape[1] > 1 and not sum_to_one:
        return "binary"
    return context.score_layout(path, [""] * top.shape[1], lambda: bool(sum_to_one))


def _checked_scores(array: Array, n_models: int, context: Context, place: Any) -> Array:
    chunks = list(row_chunks(len(array), array.size // len(array)))
    if context.options.missing:
        blocks = (array[rows].reshape(rows.stop - rows.start, n_models, -1) for rows in chunks)
        array = context.scratch.gather(
            blank_missing(block, context.options.missing).reshape(-1, *array.shape[1:]) for block in blocks
        )

    def cell(start: int, row: int, column: int) -> str:
        item, model = divmod(row, n_models)
        return place(start + item, *((model, column) if array.ndim == 3 else (model + column,)))

    for rows in chunks:
        check_scores(array[rows].reshape((rows.stop - rows.start) * n_models, -1), partial(cell, rows.start))
    return array


def _part(array: Array, layout: str, model: int) -> tuple[Any, ...]:
    if array.ndim == 2:
        return (slice(model, model + 1),) if layout == "binary" else ()
    return (model,) if array.ndim == 3 else (np.newaxis,)


def _named_positions(spellings: list[str], classes: list[str]) -> list[str]:
    """Labels that are positions in the file's `classes`, by their names."""
    positions = {str(at): name for at, name in enumerate(classes)}
    if set(spellings) <= set(classes) or not set(spellings) <= positions.keys():
        return spellings
    return [positions[text] for text in spellings]


def _arrow(values: Array) -> Any:
    if values.dtype.kind == "f":
        values = values.astype(np.result_type(values.dtype, np.float32))
    return pa.array(values.astype(values.dtype.newbyteorder("=")))

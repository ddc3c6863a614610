"""What the arrays of a .npy, .npz or .mat file hold."""

import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from latefusion.arrays import Array
from latefusion.errors import InputError, unknown_name
from latefusion.inputs.predictions import row_chunks
from latefusion.inputs.scores import has_fractions
from latefusion.io.columns.cells import LabelCoder, blank_missing, check_scores
from latefusion.io.columns.column_names import names_truth
from latefusion.io.columns.context import Context
from latefusion.io.columns.source import Labels, Model, Scores, Source
from latefusion.io.formats.cell_text import (
    as_text,
    is_number,
    spelling_key,
    trimmed,
)
from latefusion.io.formats.matlab import matlab_array, matlab_names
from latefusion.io.formats.numpy_files import check_array, npy_array, npz_array, npz_names
from latefusion.io.messages import listed, quoted

PREDICTIONS: tuple[str, ...] = ("scores", "labels")  # the scores are read if a file has both
NAMES = ("models", "classes", "ids")


def read_arrays(path: str, location: Path, kind: str, member: str | None, context: Context) -> Source:
    """`kind` is npy, npz or matlab. `member` names the array to read."""
    if kind == "npy" and member is None:
        return _source(path, npy_array(path, location), {}, context, context.options.missing, None)
    if kind == "matlab":
        return _named_arrays(path, *_matlab_arrays(path, location), member, context)
    held = npz_names(path, location) if kind == "npz" else []
    return _named_arrays(path, held, partial(npz_array, path, location), member, context)


def _named_arrays(
    path: str, held: list[str], load: Callable[[str], Array], member: str | None, context: Context
) -> Source:
    """Arrays `scores` or `labels`, in which -1 is no vote, and optionally `truth` and those of NAMES."""
    options = context.options
    if member is not None and member not in held:
        raise InputError(f"{path}: {unknown_name('array', member, held)}")
    truth = options.truth_column if options.truth_column in held else next(filter(names_truth, held), None)
    data = [name for name in held if name not in (*NAMES, truth, *options.ignore)]
    if member or (context.as_truth and truth):
        data = [str(member or truth)]
    elif not context.as_truth:
        data = [name for name in (*options.label_column, *PREDICTIONS) if name in data][:1] or data
    if len(data) != 1:
        wanted = "'truth'" if context.as_truth else "'scores' (items, models, classes) or 'labels'"
        raise InputError(
            f"{path} holds the arrays {listed(held)}. Call the one to read {wanted}, or name each one to "
            f"read, as in {path}:{(data or held or ['NAME'])[0]}"
        )
    extras = {name: load(name) for name in NAMES if name in held}
    for name, values in extras.items():
        if values.ndim != 1:
            raise InputError(f"{path}: {name!r} has shape {values.shape}. Save it as a list of names.")
    missing, hint = options.missing, data[0] if data[0] in PREDICTIONS else None
    if "-1" not in (*(options.classes or ()), *map(as_text, extras.get("classes", ()))):
        missing += ("-1",) if hint == "labels" or context.as_truth else ()
    source = _source(path, load(data[0]), extras, context, missing, hint)
    source.truth_name, source.columns = None if member else truth, tuple(held)
    source.origin += f" in array {quoted(data[0])}"
    return source


def _matlab_arrays(path: str, location: Path) -> tuple[list[str], Callable[[str], Array]]:
    """The names, and how to load each. Labels that never use 0 count the classes from 1, as MATLAB does."""
    held, load = matlab_names(path, location), cache(partial(_matlab, path, location))
    numbered = {name: load(name) for name in held if name == "labels" or names_truth(name)}
    from_one = all(a.dtype.kind in "iuf" and not (a == 0).any() and (a > 1).any() for a in numbered.values())
    changed: dict[str, Array] = {}
    if numbered and from_one and "classes" not in held and "scores" in held and load("scores").ndim == 3:
        changed = {"classes": np.arange(load("scores").shape[2]) + 1}
    elif (
        from_one
        and "classes" in held
        and load("classes").dtype.kind == "U"
        and not any(map(is_number, load("classes")))
    ):
        changed = {name: np.where(array > 0, array - 1, array) for name, array in numbered.items()}
    return list(
        dict.fromkeys([*held, *changed])
    ), lambda name: changed[name] if name in changed else load(name)


def _matlab(path: str, location: Path, name: str) -> Array:
    """MATLAB keeps a list as a row or a column, and whole numbers as floats."""
    array = matlab_array(location, name)
    check_array(f"{path}, array {quoted(name)}", array.shape, array.dtype)
    array = array.ravel() if array.ndim == 2 and 1 in array.shape else array
    whole = (
        array.dtype.kind == "f"
        and array.ndim < 3
        and np.abs(array).max() < 2**53
        and (array == np.rint(array)).all()
    )
    return array.astype(np.int64) if whole else array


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
    source = Source(path, len(array), None if context.options.no_id else ids, place, models)
    source.origin = f"items by row, {'labels' if layout == 'labels' else 'scores'} of shape {array.shape}"
    return source


def _layout(path: str, array: Array, context: Context, hint: str | None, has_models: bool) -> str:
    stated, numeric = context.options.layout, array.dtype.kind not in "US"
    if context.options.task == "multilabel":
        if not numeric or array.ndim not in ((2,) if context.as_truth else (2, 3)):
            raise InputError(
                f"{path} holds {array.dtype} of shape {array.shape}, but --task multilabel needs a number "
                "for each item and class."
            )
        return "scores"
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
    if context.options.task == "ordinal" and not sum_to_one:
        return "labels"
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
    whole_rows = context.as_truth or context.options.task != "multilabel"
    if missing := context.options.missing:
        blocks = (array[rows].reshape(rows.stop - rows.start, n_models, -1) for rows in chunks)
        array = context.scratch.gather(
            blank_missing(block, missing, whole_rows=whole_rows).reshape(-1, *array.shape[1:])
            for block in blocks
        )

    def cell(start: int, row: int, column: int) -> str:
        item, model = divmod(row, n_models)
        return place(start + item, *((model, column) if array.ndim == 3 else (model + column,)))

    for rows in chunks:
        scores = array[rows].reshape((rows.stop - rows.start) * n_models, -1)
        check_scores(scores, partial(cell, rows.start), whole_rows=whole_rows and not context.as_truth)
    return array


def _part(array: Array, layout: str, model: int) -> tuple[Any, ...]:
    if array.ndim == 2:
        return (slice(model, model + 1),) if layout == "binary" else ()
    return (model,) if array.ndim == 3 else (np.newaxis,)


def _named_positions(spellings: list[str], classes: list[str]) -> list[str]:
    """Labels that are positions in the file's `classes`, by their names."""
    positions = {str(at): name for at, name in enumerate(classes)}
    keys = list(map(spelling_key, spellings))
    if set(spellings) <= set(classes) or not set(keys) <= positions.keys():
        return spellings
    return [positions[key] for key in keys]


def _arrow(values: Array) -> Any:
    if values.dtype.kind == "f":
        values = values.astype(np.result_type(values.dtype, np.float32))
    return pa.array(values.astype(values.dtype.newbyteorder("=")))

"""Labels of any type, to and from positions in a list of classes."""

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, relabel, row_chunks, vote_dtype

MAX_CLASSES = 100_000
EARLY_LABELS = 20_000


def as_label_array(values: Any) -> Array:
    """An array that keeps each label's type, where NumPy alone would turn [1, "a"] or NaN into text."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    if isinstance(values, np.ndarray):
        return np.asarray(values)
    if isinstance(values, pd.DataFrame | pd.Series | pd.Index):
        dtypes = set(values.dtypes) if isinstance(values, pd.DataFrame) else {values.dtype}
        plain = all(isinstance(dtype, np.dtype) for dtype in dtypes) and len(dtypes) == 1
        return values.to_numpy() if plain else values.astype(object).to_numpy()
    frame = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputError("This frame is lazy. Pass frame.collect().")
    if isinstance(frame, nw.Series):  # as an array, whole numbers with a null would become floats
        with_nulls = frame.null_count() and not frame.dtype.is_float()
        return np.array(frame.to_list(), object) if with_nulls else frame.to_numpy()
    if isinstance(frame, nw.DataFrame) and frame.columns:
        columns = [as_label_array(column) for column in frame.iter_columns()]
        return np.stack(columns, axis=1, dtype=None if len({c.dtype for c in columns}) == 1 else object)
    array = np.asarray(values)
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def column_names(data: Any) -> tuple[str, ...] | None:
    """The names of a frame's columns, as text. None for anything else."""
    frame = data if isinstance(data, pd.DataFrame) else nw.from_native(data, pass_through=True)
    return tuple(map(str, frame.columns)) if isinstance(frame, pd.DataFrame | nw.DataFrame) else None


def is_missing(labels: Array, missing: Any) -> Bools:
    """None, NaN and the value named by `missing`."""
    if pd.api.types.is_list_like(missing):
        raise InputError(f"missing names one value, not {missing!r}. Replace the others with None.")
    absent = np.array(pd.isna(labels))
    if missing is not None and not pd.isna(missing):
        absent[~absent] = labels[~absent].astype(object) == missing
    return absent


def factorize(labels: Array, missing: Any) -> tuple[Ints, Array]:
    """Positions in the sorted distinct labels, NO_VOTE where missing, and those labels."""
    if labels.dtype.kind == "i" and labels.size and missing is None and labels.min() == 0:
        # Classes numbered from zero, which all occur early, are their own positions.
        early = labels.flat[:EARLY_LABELS]
        highest = int(labels.max())
        if highest < len(early) and np.bincount(early, minlength=highest + 1).all():
            return labels.astype(vote_dtype(highest + 1), order="C"), np.arange(highest + 1).astype(
                labels.dtype
            )
    table = labels.reshape(len(labels), -1)
    parts = []
    for rows in row_chunks(len(table), table.shape[1]):
        try:
            codes, distinct = pd.factorize(table[rows].ravel())
        except TypeError:
            raise InputError(
                "Labels must be single values such as numbers or text, with as many for every item. "
                "Use None for a missing vote."
            ) from None
        _check_class_count(len(distinct))
        parts.append((rows, codes.astype(vote_dtype(len(distinct))), np.asarray(distinct, labels.dtype)))
    found = union(distinct[~is_missing(distinct, missing)] for _, _, distinct in parts)
    _check_class_count(len(found))
    positions = np.empty(table.shape, vote_dtype(len(found)))
    for rows, codes, distinct in parts:
        positions[rows] = relabel(codes, locate(distinct, found), len(found)).reshape(-1, table.shape[1])
    return positions.reshape(labels.shape), found


def union(groups: Iterable[Array]) -> Array:
    """The distinct labels of all groups, sorted, in a plain NumPy type where one holds them all."""
    arrays = list(groups)
    arrays = [array for array in arrays if len(array)] or arrays[:1]
    if len({array.dtype.kind for array in arrays}) == 1 and arrays[0].dtype != object:
        return np.unique(np.concatenate(arrays))
    distinct = list(dict.fromkeys(label for array in arrays for label in array.tolist()))
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=lambda label: (type(label).__name__, str(label)))
    return _narrowed(distinct)


def locate(labels: Array, classes: Array) -> Ints:
    """Each label's position in `classes`, or NO_VOTE."""
    position = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([position.get(label, NO_VOTE) for label in labels.tolist()], dtype=np.intp)


def check_classes(classes: Any, missing: Any) -> Array:
    """The user's `classes=` as an array, in the order given."""
    names = as_label_array(classes)
    if names.ndim != 1 or not len(names):
        raise InputError(f"classes must be a list of class names, not {classes!r}.")
    if is_missing(names, missing).any():
        raise InputError("classes holds a value that stands for a missing vote. Remove it from classes.")
    repeated = names[pd.Index(names).duplicated()]
    if len(repeated):
        raise InputError(f"classes names {repeated.tolist()[0]!r} twice. Name each class once.")
    return _narrowed(names.tolist()) if names.dtype == object else names.copy()


def preview(labels: Array, most: int = 5) -> str:
    shown = ", ".join(map(repr, labels[:most].tolist()))
    return shown + (f" and {len(labels) - most} more" if len(labels) > most else "")


def _narrowed(labels: list[Any]) -> Array:
    # Text stays in an object array: a fixed-width one costs its longest label for every item.
    if len({type(label) for label in labels}) == 1 and isinstance(labels[0], bool | int | float | np.number):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def _check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"The predictions hold over {MAX_CLASSES:,} distinct labels. "
            "If one column holds item ids, leave it out."
        )

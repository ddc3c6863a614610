"""Whatever holds the predictions (an array, lists, a frame or a mapping) as one array with its names."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels, rules
from latefusion.inputs.headings import UNFUSED, kind_of, plain
from latefusion.inputs.predictions import Layout, relabel, row_chunks, vote_dtype
from latefusion.inputs.scores import probability_groups

EARLY_LABELS = 20_000
HEAD_ROWS = 200  # enough to tell a column of ids from one of labels


class Unpacked(NamedTuple):
    array: Array  # (n, m) or (n, m, C)
    model_names: tuple[str, ...] | None = None
    score_columns: Array | None = None  # (C,), where each model's scores came in a frame
    items: Array | None = None  # (n,), a frame's column of ids, or else its index
    frame_index: Array | None = None  # (n,), the index, if a column gave the ids


def unpack(data: Any, fitted: Layout | None = None) -> Unpacked:
    if sparse.issparse(data):
        raise InputError(
            "A sparse matrix cannot tell a vote for class 0 from no vote. Pass its entries to from_long."
        )
    known = fitted.model_names or () if fitted else ()
    if _lists_models(data, fitted):
        found = _stacked(dict(enumerate(data)), known)._replace(model_names=None)
    elif isinstance(models := _split_by_model(data) or data, Mapping):
        found = _stacked(models, known)
    elif names := column_names(data):
        found = _without_others(Unpacked(as_array(data), names, items=_index(data)), known)
    else:
        found = Unpacked(as_array(data))
    found = found._replace(array=_opened_cells(found.array))
    if found.array.ndim not in (2, 3) or 0 in found.array.shape[1:]:
        raise InputError(
            f"Predictions must be labels (items, models) or scores (items, models, classes), not an array of "
            f"shape {found.array.shape}. Stack the models' arrays with np.stack(arrays, axis=1); pass one "
            "item as predictions[i:i + 1]."
        )
    return found


def as_array(values: Any) -> Array:
    """An array that keeps each label's type, where NumPy alone would turn [1, "a"] or NaN into text."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    if isinstance(values, np.ndarray):
        return np.asarray(values)
    if _is_tensor(values):
        tensor = values.detach().cpu().to_dense()
        narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy lacks most of these
        return (tensor.float() if narrow else tensor).numpy(force=True)
    if isinstance(values, pd.DataFrame | pd.Series | pd.Index):
        dtypes = set(values.dtypes) if isinstance(values, pd.DataFrame) else {values.dtype}
        is_plain = all(isinstance(dtype, np.dtype) for dtype in dtypes) and len(dtypes) == 1
        return values.to_numpy() if is_plain else values.astype(object).to_numpy()
    frame = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputError("This frame is lazy. Pass frame.collect().")
    if isinstance(frame, nw.Series):  # as an array, whole numbers with a null would become floats
        with_nulls = frame.null_count() and not frame.dtype.is_float()
        return np.array(frame.to_list(), object) if with_nulls else frame.to_numpy()
    if isinstance(frame, nw.DataFrame) and frame.columns:
        return _stack([as_array(column) for column in frame.iter_columns()])
    if isinstance(values, list | tuple) and _holds_tensors(values):
        values = [as_array(tensor) for tensor in values]
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(
            "The predictions are ragged. Give every item one entry per model, with None for a missing "
            "label and a row of NaN for missing scores."
        ) from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def column_names(data: Any) -> tuple[str, ...] | None:
    """The names of a frame's columns, as text. None for anything else."""
    frame = data if isinstance(data, pd.DataFrame) else nw.from_native(data, pass_through=True)
    return tuple(map(str, frame.columns)) if isinstance(frame, pd.DataFrame | nw.DataFrame) else None


def as_numbers(array: Array, marks: Collection[Any] = ()) -> Array | None:
    """Real numbers, with NaN for None and for the `marks` of no vote. None if there is anything else."""
    if array.dtype == object:
        if array.size and isinstance(array.flat[0], str) and not marks:
            return None
        blank = pd.isna(array)
        for mark in marks:
            blank[~blank] = array[~blank] == mark
        kind = pd.api.types.infer_dtype(array[~blank])
        numeric = kind in ("floating", "mixed-integer-float", "integer", "boolean", "decimal", "empty")
        array = np.where(blank, np.nan, array).astype(np.float64) if numeric else array
    if array.dtype.kind not in "fiub":
        return None
    codes = [code for code in map(rules.as_number, marks) if code is not None]
    return np.where(np.isin(array, codes), np.nan, array) if codes else array


def holds_scores(array: Array, marks: Collection[Any] = ()) -> bool:
    numbers = as_numbers(array, marks) if array.dtype.kind in "fO" else None
    return numbers is not None and rules.has_fractions(numbers)


def factorize(given: Array) -> tuple[Ints, Array]:
    """Positions in the sorted distinct labels, with NO_VOTE for None and NaN; and those labels."""
    if given.dtype.kind == "i" and given.size and given.min() == 0:
        # Classes numbered from zero, which all occur early, are their own positions.
        early, count = given.flat[:EARLY_LABELS], int(given.max()) + 1
        if count <= len(early) and np.bincount(early, minlength=count).all():
            return given.astype(vote_dtype(count), order="C"), np.arange(count).astype(given.dtype)
    table = given.reshape(len(given), -1)
    parts = []
    for rows in row_chunks(len(table), table.shape[1]):
        try:
            codes, distinct = pd.factorize(table[rows].ravel())
        except TypeError:
            raise InputError(
                "Labels must be single values such as numbers or text, with as many for every item. "
                "Use None for a missing vote."
            ) from None
        labels.check_class_count(len(distinct))
        parts.append((rows, codes.astype(vote_dtype(len(distinct))), np.asarray(distinct, given.dtype)))
    found = labels.union(distinct for _, _, distinct in parts)
    labels.check_class_count(len(found))
    positions = np.empty(table.shape, vote_dtype(len(found)))
    for rows, codes, distinct in parts:
        moved = relabel(codes, labels.locate(distinct, found), len(found))
        positions[rows] = moved.reshape(-1, table.shape[1])
    return positions.reshape(given.shape), found


def check_classes(classes: Any, marks: Collection[Any] = ()) -> Array:
    """The user's `classes=` as an array, in the order given."""
    names = as_array(classes)
    if names.ndim != 1 or not len(names):
        raise InputError(f"classes must be a list of class names, not {classes!r}.")
    if pd.isna(names).any() or labels.marked(names, marks).any():
        raise InputError("classes holds a value that stands for a missing vote. Remove it from classes.")
    if len(repeated := names[pd.Index(names).duplicated()]):
        raise InputError(f"classes names {repeated.tolist()[0]!r} twice. Name each class once.")
    return labels.narrowed(names.tolist()) if names.dtype == object else names.copy()


def _is_tensor(values: Any) -> bool:
    return hasattr(values, "detach") and hasattr(values, "to_dense")


def _holds_tensors(values: Any) -> bool:
    return any(map(_holds_tensors, values[:1])) if isinstance(values, list | tuple) else _is_tensor(values)


def _opened_cells(array: Array) -> Array:
    """A table whose cells are tensors, or vectors of scores, as one array."""
    first = array.flat[0] if array.dtype == object and array.ndim == 2 and array.size else None
    if not (isinstance(first, list | np.ndarray) or _is_tensor(first)):
        return array
    opened = as_array(array.tolist())
    return opened if opened.ndim == 2 or holds_scores(opened) else array


def _index(data: Any) -> Array | None:
    return data.index.to_numpy() if isinstance(data, pd.DataFrame | pd.Series) else None


def _stack(arrays: list[Array]) -> Array:
    """Labels of several types keep them."""
    kinds = {array.dtype.kind for array in arrays}
    alike = len(kinds) == 1 or (arrays[0].ndim == 2 and kinds <= set("fiub"))
    return np.stack(arrays, axis=1, dtype=None if alike else object)


def _lists_models(data: Any, fitted: Layout | None) -> bool:
    """Whether a list of arrays has one for each model, and not one for each item."""
    if not isinstance(data, list | tuple) or len(data) < 2 or not getattr(data[0], "shape", ()):
        return False
    count, length = len(data), data[0].shape[0]
    if column_names(data[0]):
        return True
    if fitted and (count != length or count != fitted.n_models):
        return count == fitted.n_models
    if count > length or rules.may_be_transposed(count, length):
        return count < length
    raise InputError(
        f"This list may hold {count} models' arrays, or {count} items'. Pass np.stack(arrays, axis=1) for "
        "the former, and np.stack(arrays) for the latter."
    )


def _split_by_model(data: Any) -> dict[Any, pd.DataFrame]:
    """Each model's probabilities, if the columns are (model, class), as `pandas.concat` makes them."""
    if not isinstance(data, pd.DataFrame) or data.columns.nlevels != 2:
        return {}
    sizes = [data.columns.unique(level).size for level in (0, 1)]
    if {dtype.kind for dtype in data.dtypes} != {"f"}:
        return {}
    for level in (0, 1):
        models = {name: data.xs(name, axis=1, level=level) for name in data.columns.unique(level)}
        if all(own.shape[1] > 1 and rules.sums_to_one(own.to_numpy()) for own in models.values()):
            return models
    if min(sizes) > 1 and data.shape[1] == sizes[0] * sizes[1] and holds_scores(data.to_numpy()):
        raise InputError(
            "Either level of these columns may name the models. Pass a mapping of each model's frame of "
            "scores, or frame.to_numpy() if every column is a binary model."
        )
    return {}


def _without_others(table: Unpacked, known: Collection[str], *, of_classes: bool = False) -> Unpacked:
    """A table less its ids, which become its `items`, and less any column with a reserved name.

    The columns are models, or else classes, which may have any name. Those that sum to one are classes.
    """
    array, names = table.array, table.model_names or ()
    kinds = {at: kind_of(name) for at, name in enumerate(names) if name not in known}
    if len(names) < 2 or not kinds or (array.dtype.kind == "f" and probability_groups(array)):
        return table
    keys = [at for at, kind in kinds.items() if kind in ("item", "index", "content")]
    if not of_classes and any(
        kind == "model" and keys and ("label" in kinds.values() or _stands_apart(array, at))
        for at, kind in kinds.items()
    ):
        raise InputError(
            f"The columns {labels.preview(np.array(names))} are those of a table with a row for each vote. "
            "Pass from_long(frame, item=..., model=..., label=...)."
        )
    first = [0] if 0 in kinds and len(array) >= rules.FEWEST_ITEMS and isinstance(array[0, 0], str) else []
    ids = [at for at in dict.fromkeys(keys + first) if _are_ids(array, at, names[at])]
    rest = {at: kind for at, kind in kinds.items() if at not in ids}
    others = _not_classes(array, rest) if of_classes else _not_models(rest, len(names) - len(ids))
    table = _left_out(table, others, ids)
    if not ids:
        return table
    index = np.arange(len(array)) if table.items is None else table.items
    return table._replace(items=array[:, max(ids, key=lambda at: kinds[at] == "item")], frame_index=index)


def _left_out(table: Unpacked, reserved: list[int], ids: Collection[int] = ()) -> Unpacked:
    names = table.model_names or ()
    if reserved:
        warn(f"Left out for its name: {labels.preview(np.array(names)[reserved])}. Rename it to fuse it.")
    if not reserved and not ids:
        return table
    kept = [at for at in range(len(names)) if at not in reserved and at not in ids]
    return table._replace(array=table.array[:, kept], model_names=tuple(names[at] for at in kept))


def _not_models(kinds: dict[int, str | None], n_columns: int) -> list[int]:
    """A confidence is a model's prediction only where there is no other."""
    reserved = [at for at, kind in kinds.items() if kind in (*UNFUSED, "label")]
    sureness = [at for at, kind in kinds.items() if kind == "confidence"]
    return sorted(reserved + sureness) if len(reserved + sureness) < n_columns else reserved


def _not_classes(array: Array, kinds: dict[int, str | None]) -> list[int]:
    """Scores with a reserved name are a class, unless the rows sum to one only without them."""

    def sum_to_one(columns: list[int]) -> bool:
        head = as_numbers(array[:HEAD_ROWS, columns])
        return head is not None and len(columns) > 1 and rules.sums_to_one(head)

    named = [at for at, kind in kinds.items() if kind in (*UNFUSED, "confidence")]
    if named and sum_to_one([at for at in kinds if at not in named]) and not sum_to_one(list(kinds)):
        return named
    reserved = [at for at in named if kinds[at] in UNFUSED]
    return [at for at in reserved if kinds[at] == "summary" or not holds_scores(array[:, at])]


def _are_ids(array: Array, column: int, heading: str) -> bool:
    """`image` or `file` may also be a model, and then its labels recur, or are those of the others."""
    head = array[:HEAD_ROWS, column]
    if holds_scores(head):
        return False
    if plain(heading).rpartition("_")[2] in ("id", "index") or kind_of(heading) == "index":
        return heading == "id" or len(set(map(str, head))) == len(head) or _stands_apart(array, column)
    return len(set(map(str, head))) == len(head) > 2 and _stands_apart(array, column)


def _stands_apart(array: Array, column: int) -> bool:
    head = array[:HEAD_ROWS]
    own, rest = (set(map(str, part.ravel())) for part in (head[:, column], np.delete(head, column, axis=1)))
    return 2 * len(own & rest) < len(own) and not holds_scores(head[:, column])


def _one_model(name: Any, values: Any) -> Unpacked:
    """Labels (n,), positive-class scores (n,) or scores (n, C), with the classes as `score_columns`."""
    found = Unpacked(as_array(values), column_names(values), items=_index(values))
    if found.array.ndim not in (1, 2):
        raise InputError(f"Model {name!r} must be an array of labels (items,) or of scores (items, classes).")
    if headings := found.model_names:
        found = _without_others(found, (), of_classes=True)
        given = as_array(values.columns if isinstance(values, pd.DataFrame) else list(headings))
        found = found._replace(score_columns=given[np.isin(headings, found.model_names or ())])
        _check_class_columns(name, found)
    if found.array.shape[1:] == (1,):
        return found._replace(array=found.array[:, 0], score_columns=None)
    return found


def _check_class_columns(name: Any, model: Unpacked) -> None:
    """Text is no score. Nor are whole numbers that are headed as labels, or stand beside fractions."""
    head = model.array[:HEAD_ROWS]
    if head.shape[1] < 2 or not len(head):
        return
    scored = [holds_scores(column) for column in head.T]
    for heading, is_score, column in zip(model.model_names or (), scored, head.T, strict=True):
        stray = isinstance(column[0], int) and any(scored) and any(column)
        if not is_score and (
            stray or isinstance(column[0], str) or kind_of(heading) in ("label", "prediction")
        ):
            raise InputError(
                f"Model {name!r} has labels or ids in its column {heading!r}, which would be read as a "
                "class. Pass its labels alone, or a score for each class, with any ids as the index."
            )


def _stacked(given: Mapping[Any, Any], known: Collection[str]) -> Unpacked:
    """Rows and columns that have names go by them."""
    if not given:
        raise InputError("The mapping of models is empty.")
    models = {name: _one_model(name, values) for name, values in given.items()}
    arrays = {name: model.array for name, model in models.items()}
    first = next(iter(arrays))
    for name, array in arrays.items():
        if array.shape != arrays[first].shape:
            raise InputError(
                f"Model {name!r} has the shape {array.shape}, and {first!r} has {arrays[first].shape}. Give "
                "every model labels (items,), or every model scores (items, classes), for the same items."
            )
    items = _align(arrays, {name: model.items for name, model in models.items()}, axis=0)
    columns = _align(arrays, {name: model.score_columns for name, model in models.items()}, axis=1)
    index = next((model.frame_index for model in models.values() if model.items is not None), None)
    found = Unpacked(_stack(list(arrays.values())), tuple(map(str, given)), items=items, frame_index=index)
    if found.array.ndim == 2:
        return _without_others(found, known)
    # A model may be called `reference`, but true labels have no fractions.
    kinds = [None if str(name) in known else kind_of(str(name)) for name in given]
    truths = [at for at, kind in enumerate(kinds) if kind == "truth" and not holds_scores(found.array[:, at])]
    reserved = truths + [at for at, kind in enumerate(kinds) if kind == "summary"]
    found = _left_out(found, reserved) if len(reserved) < len(kinds) else found
    return found._replace(score_columns=None if columns is None else check_classes(columns))


def _align(arrays: dict[Any, Array], names: dict[Any, Array | None], *, axis: int) -> Array | None:
    """Put the rows or columns that have names into the order of the first model's, and give those."""
    indexes = {model: pd.Index(own) for model, own in names.items() if own is not None}
    first = next(iter(indexes), None)
    for model, index in indexes.items():
        if index.equals(indexes[first]):
            continue
        order = index.get_indexer(indexes[first]) if index.is_unique and indexes[first].is_unique else None
        if order is None or (order < 0).any():
            raise InputError(
                f"Models {first!r} and {model!r} differ in their {('index', 'columns')[axis]}. Name them "
                "alike, or pass .to_numpy() of each to match by position."
            )
        arrays[model] = arrays[model].take(order, axis)
    return names[first] if indexes else None

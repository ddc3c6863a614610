"""Whatever holds the predictions (an array, lists, a frame or a mapping) as one array with its names."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.inputs import labels
from latefusion.inputs.scores import has_fractions, sums_to_one

FEWEST_IDS = 10  # fewer whole scores may all differ by chance


class Unpacked(NamedTuple):
    array: Array  # (n, m) or (n, m, C)
    model_names: tuple[str, ...] | None
    score_columns: Array | None = None  # (C,), where each model's scores came in a frame
    items: Array | None = None  # (n,), the index of a pandas frame


def unpack(data: Any) -> Unpacked:
    if sparse.issparse(data):
        raise InputError(
            "A sparse matrix cannot tell a vote for class 0 from no vote. Pass its entries to from_long."
        )
    data = _split_by_model(data) or data
    if isinstance(data, Mapping):
        found = _stacked(data)
    else:
        items = data.index.to_numpy() if isinstance(data, pd.DataFrame) else None
        found = Unpacked(_array(data), labels.column_names(data), items=items)
    if found.array.ndim not in (2, 3) or 0 in found.array.shape[1:]:
        raise InputError(
            f"Predictions must be labels (items, models) or scores (items, models, classes), not an array of "
            f"shape {found.array.shape}. Stack the models' arrays with np.stack(arrays, axis=1); pass one "
            "item as predictions[i:i + 1]."
        )
    return found


def _split_by_model(data: Any) -> dict[Any, pd.DataFrame]:
    """Each model's probabilities, if the columns are (model, class), as `pandas.concat` makes them."""
    if not isinstance(data, pd.DataFrame) or data.columns.nlevels != 2:
        return {}
    models = {name: data[name] for name in data.columns.unique(0)}
    for own in models.values():
        if own.ndim != 2 or own.shape[1] < 2 or {dtype.kind for dtype in own.dtypes} != {"f"}:
            return {}
        if not sums_to_one(own.to_numpy(np.float64), axis=1):
            return {}
    return models


def _array(data: Any) -> Array:
    try:
        return labels.as_label_array(data)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            "The predictions are ragged. Give every item one entry per model, with None for a missing "
            "label and a row of NaN for missing scores."
        ) from None


def _stacked(models: Mapping[Any, Any]) -> Unpacked:
    """Each model's labels (n,), positive-class scores (n,) or scores (n, C). Rows and columns go by name."""
    if not models:
        raise InputError("The mapping of models is empty.")
    arrays = {name: _array(values) for name, values in models.items()}
    arrays = {name: array[:, 0] if array.shape[1:] == (1,) else array for name, array in arrays.items()}
    first = next(iter(arrays))
    for name, array in arrays.items():
        if array.ndim not in (1, 2):
            raise InputError(
                f"Model {name!r} must be an array of labels (items,) or of scores (items, classes)."
            )
        if array.shape != arrays[first].shape:
            raise InputError(
                f"Model {name!r} has the shape {array.shape}, and {first!r} has {arrays[first].shape}. Give "
                "every model labels (items,), or every model scores (items, classes), for the same items."
            )
    is_pandas = {name: isinstance(values, pd.Series | pd.DataFrame) for name, values in models.items()}
    indexes = {name: models[name].index for name in models if is_pandas[name]}
    _align(arrays, indexes, axis=0)
    columns = {
        name: pd.Index(models[name].columns if is_pandas[name] else labels.column_names(models[name]))
        for name in models
        if arrays[name].ndim == 2 and labels.column_names(models[name])
    }
    _align(arrays, columns, axis=1)
    for name, headings in columns.items():
        _check_no_ids(name, arrays[name], headings)
    kinds = {array.dtype.kind for array in arrays.values()}
    scored = [
        name for name, array in arrays.items() if array.ndim == 2 or has_fractions(array[:, None], None)
    ]
    as_numbers = bool(scored) and kinds <= set("fiub")
    stacked = np.stack(list(arrays.values()), axis=1, dtype=None if len(kinds) == 1 or as_numbers else object)
    if scored and stacked.ndim == 2 and not has_fractions(stacked, None):
        raise InputError(f"Model {scored[0]!r} gives scores, and another gives text. Pass one form for all.")
    named = next((labels.check_classes(index, None) for index in columns.values()), None)
    items = next((index.to_numpy() for index in indexes.values()), None)
    return Unpacked(stacked, tuple(map(str, models)), named, items)


def _check_no_ids(model: Any, scores: Array, headings: pd.Index) -> None:
    """A frame that was read from a file has its ids in a column, which would pass for a class."""
    if len(scores) < 3:
        return
    head = scores[:100]
    scored = [has_fractions(column[:, None], None) for column in head.T]
    sizes = [len(set(map(str, column[pd.notna(column)]))) for column in head.T]
    beside_labels = len(head) >= FEWEST_IDS and 2 * min(sizes) <= len(head)
    for heading, size, is_score in zip(headings, sizes, scored, strict=True):
        if (any(scored) or beside_labels) and not is_score and size == len(head):
            raise InputError(
                f"Model {model!r} has ids in its column {heading!r}, which would be read as a class. Pass "
                f"frame.set_index({heading!r}), so that rows are matched by it, or drop the column."
            )


def _align(arrays: dict[Any, Array], indexes: dict[Any, pd.Index], *, axis: int) -> None:
    """Put the rows or columns that have names into the order of the first model's."""
    first = next(iter(indexes), None)
    for name, index in indexes.items():
        if index.equals(indexes[first]):
            continue
        order = index.get_indexer(indexes[first]) if index.is_unique and indexes[first].is_unique else None
        if order is None or (order < 0).any():
            raise InputError(
                f"Models {first!r} and {name!r} differ in their {('index', 'columns')[axis]}. Name them "
                "alike, or pass .to_numpy() of each to match by position."
            )
        arrays[name] = arrays[name].take(order, axis)

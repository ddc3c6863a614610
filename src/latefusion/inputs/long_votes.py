"""Long tables, which have a row for each vote: its item, its model and its label."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, unknown_name, warn
from latefusion.inputs import input_warnings, labels
from latefusion.inputs.misreadings.check import LONG_TABLE_CURES, check_reading
from latefusion.inputs.predictions import NO_VOTE, Layout
from latefusion.inputs.scores import has_fractions
from latefusion.inputs.sparse_votes import SparsePredictions


def from_long(
    frame: Any, *, item: Any = "task", model: Any = "worker", label: Any = "label", missing: Any = None
) -> SparsePredictions:
    """Predictions from a table with a row for each vote. They cost memory and time only for the votes.

    Every estimator takes the result. Its `items` are the sorted ids, in the order of every answer. A model
    that labels an item more than once gets one vote, for its most frequent label, or the last of them in
    a tie. True labels may be given as a dict or a pandas Series, by id.

    Parameters
    ----------
    frame : a pandas, polars or Arrow table, or a mapping of column names to sequences.
    item, model, label : the columns that hold the item's id, who voted, and the vote.
    missing : one more label that stands for no vote.

    Examples
    --------
    >>> from latefusion import fuse
    >>> votes = from_long({"task": [*"bbbaa"], "worker": [1, 2, 3, 1, 3], "label": [0, 1, 1, 0, 0]})
    >>> dict(zip(votes.items, fuse(votes, "vote").tolist()))
    {'a': 0, 'b': 1}
    """
    if not all(map(pd.api.types.is_hashable, (item, model, label))) or len({item, model, label}) < 3:
        raise InputError(
            "item, model and label must name three different columns. If several name an item together, "
            "join them into one."
        )
    rows, ids = _numbered(frame, item)
    voters, names = _numbered(frame, model)
    given = _column(frame, label)
    if not len(rows) == len(voters) == len(given):
        raise InputError(f"The columns {item!r}, {model!r} and {label!r} differ in length.")
    if has_fractions(given[:, None], missing):
        raise InputError(
            f"Column {label!r} holds fractions, but from_long takes labels. Pivot scores to a column for "
            "each model, or pass such labels as text."
        )
    if labels.is_missing(given, None).all():
        raise InputError("Every vote is missing, so there is nothing to fuse.")
    voted, classes = labels.factorize(given, missing)
    layout = Layout("labels", classes, np.zeros(len(names), bool), tuple(map(str, names)))
    batch, n_repeated = from_codes(rows, voters, voted, len(ids), layout)
    if n_repeated:
        warn(
            f"In {n_repeated:,} cases a model labels an item more than once. Each counts as one vote, for "
            "its most frequent label, or the last of them in a tie."
        )
    input_warnings.check_spellings(classes)
    input_warnings.check_twins(ids, "items")
    input_warnings.check_twins(names, "models")
    check_reading(batch, LONG_TABLE_CURES, answered=("amounts",))  # the task may yet be ordinal
    return replace(batch, items=ids)


def from_codes(
    item: Ints, model: Ints, label: Ints, n_items: int, layout: Layout
) -> tuple[SparsePredictions, int]:
    """Rows of positions as predictions, and the number of (item, model) pairs that hold several votes."""
    key = item.astype(np.int64) * layout.n_models + model
    rows, n_repeated = deciding_rows(key, label)
    if n_repeated == len(rows) >= input_warnings.FEWEST_VOTES and not (
        pd.DataFrame({"key": key, "label": label})[label != NO_VOTE].duplicated().any()
    ):
        raise InputError(
            "Every model lists several labels for every item, and none twice, so these are not votes. If "
            "each row holds one class's score, pivot the table to a column for each class. If they are "
            "ranked guesses, keep only the first."
        )
    return SparsePredictions.of(item[rows], model[rows], label[rows], n_items, layout), n_repeated


def deciding_rows(key: Ints, label: Ints) -> tuple[Ints, int]:
    """For each key, the last row of its most frequent label; and the number of keys with several votes."""
    kept = label != NO_VOTE
    ordered = np.sort(key[kept])
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        rows = np.flatnonzero(kept & np.isin(key, repeated))
        kept[rows] = False
        answers = np.searchsorted(repeated, key[rows]) * (int(label.max()) + 1) + label[rows]
        _, answer, times = np.unique(answers, return_inverse=True, return_counts=True)
        rows = rows[np.lexsort([times[answer], key[rows]])]  # stable, so a tie ends on the last row
        kept[rows[np.searchsorted(key[rows], repeated, side="right") - 1]] = True
    return np.flatnonzero(kept), len(repeated)


def _column(frame: Any, name: Any) -> Array:
    if isinstance(frame, pd.DataFrame) and name not in frame.columns and name in frame.index.names:
        return labels.as_label_array(frame.index.get_level_values(name))
    table = frame if isinstance(frame, pd.DataFrame) else nw.from_native(frame, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise InputError("This frame is lazy. Pass frame.collect().")
    if not hasattr(table, "columns") and not hasattr(table, "keys"):
        raise InputError(f"from_long takes a table with named columns, not {type(frame).__name__}.")
    names = list(getattr(table, "columns", table))
    if name not in names:
        raise InputError(f"{unknown_name('column', name, names)} Name yours with item=, model= and label=.")
    values = labels.as_label_array(table[name])
    if values.ndim != 1:
        raise InputError(f"Column {name!r} must occur once, and hold one value in each row.")
    return values


def _numbered(frame: Any, name: Any) -> tuple[Ints, Array]:
    """Each row's position among the sorted distinct values of a column, and those values."""
    codes, distinct = pd.factorize(_column(frame, name), sort=True)
    if (codes < 0).any():
        raise InputError(f"Column {name!r} is empty in row {codes.argmin()}. Fill it in, or drop the row.")
    return codes, distinct

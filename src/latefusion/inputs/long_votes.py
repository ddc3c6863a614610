"""Long tables, which have a row for each vote: its item, its model and its label."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.inputs import labels
from latefusion.inputs.containers import as_array, factorize, holds_scores
from latefusion.inputs.predictions import Layout, relabel
from latefusion.inputs.sparse_votes import SparsePredictions, from_codes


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
    if not all(isinstance(name, Hashable) for name in (item, model, label)) or len({item, model, label}) < 3:
        raise InputError(
            "item, model and label must name three different columns. If several name an item together, "
            "join them into one."
        )
    rows, ids = _numbered(frame, item)
    voters, names = _numbered(frame, model)
    given = _column(frame, label)
    if not len(rows) == len(voters) == len(given):
        raise InputError(f"The columns {item!r}, {model!r} and {label!r} differ in length.")
    marks = labels.marks_of(missing)
    if holds_scores(given, marks):
        raise InputError(
            f"Column {label!r} holds fractions, but from_long takes labels. Pivot scores to a column for "
            "each model, or pass such labels as text."
        )
    voted, found = factorize(given) if len(given) else (rows, given)
    if not len(found):
        raise InputError("Every vote is missing, so there is nothing to fuse.")
    classes = labels.union([found[~labels.marked(found, marks)]])
    voted = relabel(voted, labels.locate(found, classes), len(classes))
    layout = Layout("labels", classes, np.zeros(len(names), bool), tuple(map(str, names)), missing=marks)
    batch = from_codes(rows, voters, voted, len(ids), layout)
    return replace(batch, items=ids, is_raw=True)


def _column(frame: Any, name: Any) -> Array:
    if isinstance(frame, pd.DataFrame) and name not in frame.columns and name in frame.index.names:
        return as_array(frame.index.get_level_values(name))
    table = frame if isinstance(frame, pd.DataFrame) else nw.from_native(frame, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise InputError("This frame is lazy. Pass frame.collect().")
    if not hasattr(table, "columns") and not hasattr(table, "keys"):
        raise InputError(f"from_long takes a table with named columns, not {type(frame).__name__}.")
    names = list(getattr(table, "columns", table))
    if name not in names:
        raise InputError(f"{unknown_name('column', name, names)} Name yours with item=, model= and label=.")
    values = as_array(table[name])
    if values.ndim != 1:
        raise InputError(f"Column {name!r} must occur once, and hold one value in each row.")
    return values


def _numbered(frame: Any, name: Any) -> tuple[Ints, Array]:
    """Each row's position among the sorted distinct values of a column, and those values."""
    codes, distinct = pd.factorize(_column(frame, name), sort=True)
    if (codes < 0).any():
        raise InputError(f"Column {name!r} is empty in row {codes.argmin()}. Fill it in, or drop the row.")
    return codes, distinct

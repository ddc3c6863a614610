"""True labels and groups, matched to the items and classes of some predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels
from latefusion.inputs.containers import as_array, column_names, factorize
from latefusion.inputs.matching import with_classes
from latefusion.inputs.predictions import NO_VOTE, Predictions, relabel

SPELL_ALIKE = (
    "Spell them alike, or name score columns with classes=. A VotingClassifier numbers the classes from 0: "
    "use FusionClassifier in its place."
)


def parse_truth(
    y: Any, batch: Predictions, *, missing: Any, fixed_classes: bool, graded: bool = False
) -> tuple[Predictions, Ints]:
    """Each item's true class as a position, or NO_VOTE; and the batch, with any classes that only `y` has."""
    truth, classes = as_array(in_item_order(y, batch)), batch.layout.classes
    if column_names(y) and truth.shape[1:] == (1,):
        truth = truth[:, 0]
    if truth.shape != (len(batch),):
        raise InputError(
            f"y must hold one true label for each of {len(batch)} items; its shape is {truth.shape}."
        )
    codes, given = factorize(truth)
    blank = labels.no_votes(given, (*batch.layout.missing, *labels.marks_of(missing)), classes, graded=graded)
    if blank.all():
        raise InputError("y holds no true labels. Label at least a few items of each class.")
    found = labels.union([given[~blank]])
    if len(strangers := found[labels.locate(found, classes) == NO_VOTE]):
        numbered = not graded and {found.dtype.kind, classes.dtype.kind} <= set("iuf") and len(found) > 1
        shifted = numbered and any(np.array_equal(found, np.sort(classes) + float(step)) for step in (-1, 1))
        if fixed_classes or shifted or (len(strangers) == len(found) and not graded):
            raise InputError(
                f"y holds {labels.preview(strangers)}, but the classes are {labels.preview(classes)}. "
                f"{SPELL_ALIKE}"
            )
        batch = with_classes(batch, labels.union([classes, strangers]))
    positions = np.where(blank, NO_VOTE, labels.locate(given, batch.layout.classes))
    return batch, relabel(codes, positions, batch.n_classes).astype(np.intp)


def check_column_numbers(y: Any, batch: Predictions) -> None:
    """A pipeline hands `y` to methods that do not learn from it, and its user expects y's labels back."""
    classes, given = batch.layout.classes, as_array(y)
    if given.shape == (len(batch),) and np.array_equal(classes, np.arange(len(classes))):
        found = pd.unique(given[pd.notna(given)])
        if len(found) <= len(classes) and not set(found) <= set(classes.tolist()):
            raise InputError(
                f"The score columns are numbered from 0, but y holds {labels.preview(found)}. Name the "
                "columns with classes=. For scikit-learn's classifiers that is classes=np.unique(y)."
            )


def per_item(values: Any, batch: Predictions, name: str) -> Ints | None:
    """Each item's group or fold, as a number. An item without one is on its own."""
    if values is None:
        return None
    given = as_array(in_item_order(values, batch, name))
    if given.shape != (len(batch),):
        raise InputError(f"{name} must hold one value for each of {len(batch)} items, not {given.shape}.")
    codes = pd.factorize(given, sort=True)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def in_item_order(y: Any, batch: Predictions, name: str = "y") -> Any:
    """A dict, a Series or a frame goes by its index, where the items have ids.

    The rows 0, 1, 2, ... of a new frame are no ids. Beside other ids and as many, they go by position.
    """
    if batch.items is None or not isinstance(y, Mapping | pd.Series | pd.DataFrame):
        return y
    given = pd.Series(y, dtype=object) if isinstance(y, Mapping) else y
    ids = pd.Index(batch.items)
    if given.index.equals(ids):
        return given
    is_own_column = batch.frame_index is not None and given.index.equals(pd.Index(batch.frame_index))
    if is_own_column and not isinstance(y, Mapping):
        if not given.index.isin(ids).all():
            return given
        if given.index.name is None:
            raise InputError(
                f"The index of {name} may be the frame's own, or hold the ids of its column. Pass "
                f"{name}.to_numpy() to match by position, or {name}.rename_axis('id') to match by id."
            )
    unique = ids.is_unique and given.index.is_unique
    n_strays = int((ids.get_indexer(given.index) < 0).sum()) if unique else len(given)
    own_rows = not batch.is_sparse and ids.equals(pd.RangeIndex(len(ids)))
    in_rows = not isinstance(y, Mapping) and (own_rows or given.index.equals(pd.RangeIndex(len(given))))
    if n_strays and in_rows and len(given) == len(ids):
        return y
    if n_strays == len(given) or (n_strays and own_rows):
        raise InputError(
            f"{name} must be indexed by the items' ids ({labels.preview(batch.items, 3)}), each at most "
            f"once. Or pass an array with a value for each of {len(ids)} items, in their order."
        )
    if n_strays:
        warn(f"{name} has {n_strays:,} ids that have no votes here. They are left out.")
    return given.astype(object).reindex(ids)

"""True labels, matched to the items and classes of some predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels
from latefusion.inputs.matching import with_classes
from latefusion.inputs.predictions import NO_VOTE, Predictions, relabel

FEWEST_EXPECTED = 5  # true labels of a class; fewer may be none by chance
SPELL_ALIKE = (
    "Spell them alike, or name score columns with classes=. A VotingClassifier numbers the classes from 0: "
    "use FusionClassifier in its place."
)


def parse_truth(y: Any, batch: Predictions, *, missing: Any, fixed_classes: bool) -> tuple[Predictions, Ints]:
    """Each item's true class as a position, or NO_VOTE; and the batch, with any classes that only `y` has."""
    truth = labels.as_label_array(in_item_order(y, batch))
    if labels.column_names(y) and truth.shape[1:] == (1,):
        truth = truth[:, 0]
    if truth.shape != (len(batch),):
        raise InputError(
            f"y must hold one true label for each of {len(batch)} items; its shape is {truth.shape}."
        )
    codes, found = labels.factorize(truth, missing)
    if not len(found):
        raise InputError("y holds no true labels. Label at least a few items of each class.")
    strangers = found[labels.locate(found, batch.layout.classes) == NO_VOTE]
    if len(strangers):
        if fixed_classes or len(strangers) == len(found):
            raise InputError(
                f"y holds {labels.preview(strangers)}, but the classes are "
                f"{labels.preview(batch.layout.classes)}. {SPELL_ALIKE}"
            )
        _check_strangers(batch, found, strangers, np.bincount(codes[codes != NO_VOTE]))
        batch = with_classes(batch, labels.union([batch.layout.classes, strangers]))
    positions = labels.locate(found, batch.layout.classes)
    return batch, relabel(codes, positions, batch.n_classes).astype(np.intp)


def per_item(values: Any, batch: Predictions, name: str) -> Ints | None:
    """Each item's group or fold, as a number. An item without one is on its own."""
    if values is None:
        return None
    given = labels.as_label_array(in_item_order(values, batch))
    if given.shape != (len(batch),):
        raise InputError(f"{name} must hold one value for each of {len(batch)} items, not {given.shape}.")
    codes = pd.factorize(given, sort=True)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def warn_if_named_otherwise(y: Any, batch: Predictions) -> None:
    """A pipeline hands `y` to methods that do not learn from it, and its user expects y's labels back."""
    classes, given = batch.layout.classes, np.asarray(y, object)
    if given.shape == (len(batch),) and np.array_equal(classes, np.arange(len(classes))):
        found = pd.unique(given[pd.notna(given)])
        if len(found) == len(classes) and set(found) != set(classes.tolist()):
            warn(
                f"The answers will be the columns' numbers, from 0, but y holds {labels.preview(found)}. To "
                "get those, pass classes=np.unique(y)."
            )


def _check_strangers(batch: Predictions, found: Array, strangers: Array, counts: Ints) -> None:
    """Classes that count from 1 overlap those that count from 0, but each side has one of its own.

    A frequent label that no model predicts may be a mark for "unlabelled", as -1 is in scikit-learn.
    """
    classes, votes = batch.layout.classes, batch.class_votes()
    expected = counts.sum() * votes / max(votes.sum(), 1)
    never_true = classes[(labels.locate(classes, found) == NO_VOTE) & (expected >= FEWEST_EXPECTED)]
    many = max(FEWEST_EXPECTED, counts.sum() / 10)
    if len(never_true):
        warn(
            f"y holds {labels.preview(strangers)}, which no model predicts, and never "
            f"{labels.preview(never_true)}, which they often do. {SPELL_ALIKE}"
        )
    elif len(frequent := strangers[counts[labels.locate(strangers, found)] >= many]):
        warn(
            f"y often holds {labels.preview(frequent)}, which no model predicts. If that stands for an "
            "unlabelled item, replace it with None."
        )


def in_item_order(y: Any, batch: Predictions) -> Any:
    """A dict, a Series or a frame of true labels goes by id, where the items have ids."""
    if batch.items is None or not isinstance(y, Mapping | pd.Series | pd.DataFrame):
        return y
    given = pd.Series(y, dtype=object) if isinstance(y, Mapping) else y
    ids = pd.Index(batch.items)
    if given.index.equals(ids):
        return given
    unique = ids.is_unique and given.index.is_unique
    n_strays = int((ids.get_indexer(given.index) < 0).sum()) if unique else len(given)
    numbered = not isinstance(y, Mapping) and given.index.name is None and given.index.dtype.kind == "i"
    if numbered and not batch.is_sparse and len(y) != len(ids) and given.index.equals(pd.RangeIndex(len(y))):
        return y  # more likely another set's labels, so refused for its length
    if not isinstance(y, Mapping) and len(y) == len(ids):  # so it may also be meant by position
        if n_strays and (numbered or not batch.is_sparse):
            return y
        if numbered and not batch.is_sparse:
            warn(
                "y has the predictions' row numbers in another order, and is matched by position. To match "
                "by index, pass y.loc[predictions.index]; to confirm the positions, y.to_numpy()."
            )
            return y
    if n_strays == len(given):
        raise InputError(
            f"y must be indexed by the items' ids ({labels.preview(batch.items, 3)}), each at most once. Or "
            "pass an array in the order of the items."
        )
    if n_strays:
        warn(f"y labels {n_strays:,} ids that have no votes here. They are left out.")
    return given.astype(object).reindex(ids)

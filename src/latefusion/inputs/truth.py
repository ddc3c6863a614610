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
    truth = labels.as_label_array(_in_item_order(y, getattr(batch, "items", None)))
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
        _check_not_renumbered(batch, found, strangers, int((codes != NO_VOTE).sum()))
        batch = with_classes(batch, labels.union([batch.layout.classes, strangers]))
    positions = labels.locate(found, batch.layout.classes)
    return batch, relabel(codes, positions, batch.n_classes).astype(np.intp)


def _check_not_renumbered(batch: Predictions, found: Array, strangers: Array, n_labelled: int) -> None:
    """Classes that count from 1 overlap those that count from 0, but each side has one of its own."""
    classes, votes = batch.layout.classes, batch.class_votes()
    expected = n_labelled * votes / max(votes.sum(), 1)
    never_true = classes[(labels.locate(classes, found) == NO_VOTE) & (expected >= FEWEST_EXPECTED)]
    if len(never_true):
        warn(
            f"y holds {labels.preview(strangers)}, which no model predicts, and never "
            f"{labels.preview(never_true)}, which they often do. {SPELL_ALIKE}"
        )


def _in_item_order(y: Any, ids: Array | None) -> Any:
    """A dict or a Series of true labels goes by id, where the items have ids."""
    if ids is None or not isinstance(y, Mapping | pd.Series):
        return y
    given = pd.Series(y, dtype=object)
    rows = pd.Index(ids).get_indexer(given.index)
    counted = isinstance(y, pd.Series) and y.index.name is None and y.index.dtype.kind == "i"
    if counted and len(y) == len(ids) and (rows < 0).any():
        return y  # its index is only row numbers
    if not given.index.is_unique or (rows < 0).all():
        raise InputError(
            f"y must be indexed by the items' ids ({labels.preview(ids, 3)}), each at most once. Or pass an "
            "array in the order of .items."
        )
    if (rows < 0).any():
        warn(f"y labels {(rows < 0).sum():,} ids that have no votes here. They are left out.")
    truth = np.full(len(ids), None)
    truth[rows[rows >= 0]] = given.to_numpy()[rows >= 0]
    return truth

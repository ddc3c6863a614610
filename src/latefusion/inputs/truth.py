"""True labels, matched to the items and classes of some predictions."""

from typing import Any

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs import labels
from latefusion.inputs.parsing import with_classes
from latefusion.inputs.predictions import NO_VOTE, Predictions


def parse_truth(y: Any, batch: Predictions, *, missing: Any, fixed_classes: bool) -> tuple[Predictions, Ints]:
    """Each item's true class as a position, or NO_VOTE; and the batch, with any classes that only `y` has."""
    truth = labels.as_label_array(y)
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
                f"{labels.preview(batch.layout.classes)}. Spell them alike, or name them with classes=."
            )
        batch = with_classes(batch, labels.union([batch.layout.classes, strangers]))
    positions = labels.locate(found, batch.layout.classes)
    return batch, labels.relabel(codes, positions, batch.n_classes).astype(np.intp)

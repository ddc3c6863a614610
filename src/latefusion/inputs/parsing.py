"""Turning what a caller passes into `Predictions`, or into a message that says what is wrong."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from latefusion.arrays import Array
from latefusion.errors import InputError, warn
from latefusion.inputs import input_warnings, labels
from latefusion.inputs.containers import Unpacked, unpack
from latefusion.inputs.matching import conformed, model_places, with_classes
from latefusion.inputs.misreadings.check import ANSWERED_BY_CLASSES, check_reading
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import (
    as_numbers,
    binary_scores,
    from_binary,
    from_scores,
    has_fractions,
    probability_groups,
    sums_to_one,
)


def parse(
    data: Any, *, classes: Any = None, missing: Any = None, check: bool = True, answered: Collection[str] = ()
) -> Predictions:
    """Labels (n, m), scores (n, m, C), or one positive-class score per binary model (n, m).

    Several models' probabilities side by side, (n, mC), are scores too. Without `check`, the shape alone
    decides the form, and nothing is said about a reading that makes no sense. `answered` are signs of
    a misreading that do not matter to the caller.
    """
    known = None if classes is None else labels.check_classes(classes, missing)
    if isinstance(data, Predictions):
        return data if data.has_scores else _over_classes(_without(data, missing), known)
    found = unpack(data)
    array, names = found.array, found.model_names
    if not len(array):
        raise InputError("The predictions have no items.")
    if array.ndim == 3:
        batch = from_scores(*scores_by_class(found, known), names)
    elif has_fractions(array, missing) or (check and _are_sure_probabilities(array)):
        positive = binary_scores(array, missing)
        width = probability_groups(positive) if check else None
        if width and (known is None or len(known) == width):
            batch = _side_by_side(positive, width, known, names)
            if batch.n_models == 1:
                warn(
                    "Each row sums to one, so this is read as one model's probabilities, with nothing to "
                    "fuse them with. Pass a mapping of models, or np.stack(arrays, axis=1)."
                )
        else:
            batch = from_binary(positive, known, names, None)
    else:
        batch = _over_classes(from_labels(array, names, missing), known)
    if check:
        sign = check_reading(batch, answered=answered if known is None else (*answered, *ANSWERED_BY_CLASSES))
        input_warnings.check_columns(batch)
        if known is None and not batch.has_scores and sign != "minus_one":
            input_warnings.check_spellings(batch.layout.classes)
        input_warnings.check_axes(data, array)
    return replace(batch, items=found.items)


def parse_like(data: Any, layout: Layout, *, missing: Any = None) -> Predictions:
    """New items, read as the fitted ones were. What the fit never saw extends the layout: see `conformed`."""
    if isinstance(data, Predictions):
        if data.layout is layout:
            return data
        return conformed(data if data.has_scores else _without(data, missing), layout)
    found = unpack(data)
    array, names = found.array, found.model_names
    if not len(array):
        return Predictions.example(layout)[:0]
    if array.ndim == 3:
        if array.shape[2] != layout.n_classes:
            raise InputError(
                f"The fit had {layout.n_classes} classes, but these scores have {array.shape[2]}."
            )
        batch = from_scores(*scores_by_class(found, layout.classes), names)
    elif layout.kind == "binary":
        is_probability = layout.is_probability[model_places(names, array.shape[1], layout)]
        batch = from_binary(binary_scores(array, missing), layout.classes, names, is_probability)
    elif layout.kind == "scores" and _is_side_by_side(array, layout):
        batch = _side_by_side(array, layout.n_classes, layout.classes, names)
    elif has_fractions(array, missing):
        raise InputError("These are binary scores, but the fit was not. Pass the form that was fitted.")
    else:
        batch = from_labels(array, names, missing)
    return conformed(replace(batch, items=found.items), layout)


def from_labels(array: Array, names: tuple[str, ...] | None, missing: Any) -> Predictions:
    votes, found = labels.factorize(array, missing)
    return Predictions(Layout("labels", found, np.zeros(array.shape[1], bool), names), votes)


def _without(batch: Predictions, missing: Any) -> Predictions:
    blank = labels.is_missing(batch.layout.classes, missing)
    return with_classes(batch, batch.layout.classes[~blank]) if blank.any() else batch


def _over_classes(batch: Predictions, known: Array | None) -> Predictions:
    found = batch.layout.classes
    if known is None and not len(found):
        raise InputError("Every vote is missing, so there is nothing to fuse.")
    if known is None or (known.dtype == found.dtype and np.array_equal(known, found)):
        return batch
    if len(strangers := found[labels.locate(found, known) == NO_VOTE]):
        raise InputError(
            f"The predictions hold labels that classes does not name: {labels.preview(strangers)}. Add them "
            "to classes, or name the value that stands for no vote with missing=."
        )
    return with_classes(batch, known)


def scores_by_class(found: Unpacked, classes: Array | None) -> tuple[Array, Array | None]:
    """Named score columns are the classes. Classes named otherwise stand for the columns in order."""
    scores, columns = as_numbers(found.array), found.score_columns
    if classes is None or columns is None:
        return scores, columns if classes is None else classes
    order = labels.locate(classes.astype(str), columns.astype(str))
    by_name = len(order) == len(columns) and NO_VOTE not in order
    return (scores[..., order] if by_name else scores), classes


def _are_sure_probabilities(array: Array) -> bool:
    """Several decision trees' probabilities side by side, which are all 0 or 1."""
    if array.dtype.kind != "f" or len(array) < input_warnings.FEWEST_VOTES or not array[0].sum() > 1:
        return False
    return probability_groups(array) is not None


def _is_side_by_side(array: Array, layout: Layout) -> bool:
    if array.dtype.kind != "f" or array.shape[1] != layout.n_models * layout.n_classes:
        return False
    return layout.n_classes > 1 and sums_to_one(array.reshape(len(array), layout.n_models, -1), axis=2)


def _side_by_side(
    array: Array, width: int, classes: Array | None, names: tuple[str, ...] | None
) -> Predictions:
    batch = from_scores(array.reshape(len(array), -1, width), classes, None)
    joined = names and tuple("+".join(names[at : at + width]) for at in range(0, len(names), width))
    return replace(batch, layout=replace(batch.layout, model_names=joined))

"""Turning what a caller passes into `Predictions`, or into a message that says what is wrong."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from latefusion.arrays import Array
from latefusion.errors import InputError, model_title
from latefusion.inputs import input_warnings, labels
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import as_numbers, binary_scores, from_binary, from_scores, has_fractions


def parse(data: Any, *, classes: Any = None, missing: Any = None) -> Predictions:
    """Labels (n, m), scores (n, m, C), or one positive-class score per binary model (n, m)."""
    if isinstance(data, Predictions):
        return data
    array, names = _as_array(data)
    if not len(array):
        raise InputError("The predictions have no items.")
    input_warnings.check_axes(data, array)
    known = None if classes is None else labels.check_classes(classes, missing)
    if array.ndim == 3:
        return from_scores(as_numbers(array), known, names)
    if has_fractions(array, missing):
        return from_binary(binary_scores(array, missing), known, names, None)
    votes, found = labels.factorize(array, missing)
    if known is None and not len(found):
        raise InputError("Every vote is missing, so there is nothing to fuse.")
    if known is not None:
        positions = labels.locate(found, known)
        if (positions == NO_VOTE).any():
            raise InputError(
                f"The predictions hold labels that classes does not name: "
                f"{labels.preview(found[positions == NO_VOTE])}. Add them to classes, or name the value "
                "that stands for no vote with missing=."
            )
        votes, found = labels.relabel(votes, positions, len(known)), known
    batch = Predictions(Layout("labels", found, np.zeros(array.shape[1], bool), names), votes)
    if known is None:
        input_warnings.check_labels(batch)
    return batch


def parse_like(data: Any, layout: Layout, *, missing: Any = None) -> Predictions:
    """New items, read as the fitted ones were. Labels that the fit never saw extend the list of classes."""
    if isinstance(data, Predictions):
        if data.layout is layout:
            return data
        return _conformed(data, layout)
    array, names = _as_array(data)
    array = array[:, model_order(names, array.shape[1], layout)]
    if not len(array):
        scores = None if layout.kind == "labels" else np.empty((0, layout.n_models, layout.n_classes))
        return Predictions(layout, np.empty((0, layout.n_models), np.int8), scores)
    if array.ndim == 2 and layout.kind == "binary":
        scores = binary_scores(array, missing)
        return _conformed(from_binary(scores, layout.classes, None, layout.is_probability), layout)
    if array.ndim == 3:
        if array.shape[2] != layout.n_classes:
            raise InputError(
                f"The fit had {layout.n_classes} classes, but these scores have {array.shape[2]}."
            )
        return _conformed(from_scores(as_numbers(array), layout.classes, None), layout)
    if has_fractions(array, missing):
        raise InputError("These are binary scores, but the fit was not. Pass the form that was fitted.")
    votes, found = labels.factorize(array, missing)
    return _conformed(Predictions(Layout("labels", found, np.zeros(layout.n_models, bool)), votes), layout)


def with_classes(batch: Predictions, classes: Array) -> Predictions:
    """Bare labels, renumbered for another list of classes. Votes for other classes become missing."""
    votes = labels.relabel(batch.votes, labels.locate(batch.layout.classes, classes), len(classes))
    return Predictions(replace(batch.layout, kind="labels", classes=classes), votes)


def _conformed(batch: Predictions, layout: Layout) -> Predictions:
    models = model_order(batch.layout.model_names, batch.n_models, layout)
    positions = labels.locate(batch.layout.classes, layout.classes)
    strangers = batch.layout.classes[positions == NO_VOTE]
    if layout.kind == "labels":
        classes = layout.classes
        if len(strangers):
            alike = classes.dtype.kind == strangers.dtype.kind
            classes = np.concatenate([classes, strangers], dtype=None if alike else object)
        renumbered = with_classes(batch, classes).votes[:, models]
        return Predictions(replace(layout, classes=classes) if len(strangers) else layout, renumbered)
    if batch.raw_scores is None:
        raise InputError("The model was fitted on scores, but these are bare labels. Pass scores, or refit.")
    if len(strangers) or batch.n_classes != layout.n_classes:
        raise InputError(
            f"The fit had scores for {labels.preview(layout.classes)}, but these are for "
            f"{labels.preview(batch.layout.classes)}. Pass scores for the same classes."
        )
    strays = layout.is_probability & ~batch.layout.is_probability[models]
    if strays.any():
        raise InputError(
            f"{model_title(int(strays.argmax()), layout.model_names)} gave probabilities at the fit, but "
            "these scores are not probabilities. Pass the same kind of score, or refit."
        )
    votes, scores = batch.votes[:, models], batch.raw_scores[:, models]
    if not np.array_equal(positions, np.arange(layout.n_classes)):
        votes, scores = labels.relabel(votes, positions, layout.n_classes), scores[..., np.argsort(positions)]
    return Predictions(layout, votes, scores)


def model_order(names: tuple[str, ...] | None, count: int, layout: Layout) -> slice | list[int]:
    """Where each fitted model is among the new ones: by name if both have names."""
    fitted = layout.model_names
    if names is not None and fitted is not None and names != fitted and not _by_position(names, fitted):
        if sorted(names) != sorted(fitted) or len(set(names)) < len(names):
            raise InputError(f"The fit had the models {list(fitted)}, but these are {list(names)}.")
        return [names.index(name) for name in fitted]
    if count != layout.n_models:
        raise InputError(
            f"The fit had {layout.n_models} models, but these predictions have {count}. "
            "Items go on the first axis, even a single one, and models on the second."
        )
    return slice(None)


def _by_position(names: tuple[str, ...], fitted: tuple[str, ...]) -> bool:
    """Whether one side has only the names that a frame gives by default, and the other has its own."""
    defaults = [tuple(f"{stem}{at}" for at in range(len(names))) for stem in ("", "column_")]
    return (names in defaults or fitted in defaults) and set(names).isdisjoint(fitted)


def _as_array(data: Any) -> tuple[Array, tuple[str, ...] | None]:
    if sparse.issparse(data):
        raise InputError(
            "A sparse matrix cannot tell a vote for class 0 from no vote. Pass its entries to from_long."
        )
    try:
        array = labels.as_label_array(data)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            "The predictions are ragged. Give every item one entry per model, with None for a missing "
            "label and a row of NaN for missing scores."
        ) from None
    if array.ndim not in (2, 3) or 0 in array.shape[1:]:
        raise InputError(
            f"Predictions must be labels (items, models) or scores (items, models, classes), not an array of "
            f"shape {array.shape}. Stack the models' arrays with np.stack(arrays, axis=1); pass one item as "
            "predictions[i:i + 1]."
        )
    return array, labels.column_names(data)

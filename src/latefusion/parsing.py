"""Turning what a caller passes into `Predictions`, or into a message that says what is wrong."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latefusion import labels
from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype

# Wide enough for probabilities that were saved with two decimals.
PROBABILITY_SUM_TOLERANCE = 0.05
# Squares of scores must not overflow in single precision.
LARGEST_SCORE = 1e18
# NumPy's argmax is slow along an axis up to this long.
FEW_CLASSES = 24


def parse(data: Any, *, classes: Any = None, missing: Any = None) -> Predictions:
    """Labels (n, m), scores (n, m, C), or one positive-class score per binary model (n, m)."""
    if isinstance(data, Predictions):
        return data
    array, names = _as_array(data)
    if not len(array):
        raise InputError("The predictions have no items.")
    known = None if classes is None else labels.check_classes(classes, missing)
    if array.ndim == 3:
        return _from_scores(_numeric(array), known, names)
    if _has_fractions(array, missing):
        return _from_binary(_binary_scores(array, missing), known, names, None)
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
    return Predictions(Layout("labels", found, np.zeros(array.shape[1], bool), names), votes)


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
        scores = _binary_scores(array, missing)
        return _conformed(_from_binary(scores, layout.classes, None, layout.is_probability), layout)
    if array.ndim == 3:
        if array.shape[2] != layout.n_classes:
            raise InputError(
                f"The fit had {layout.n_classes} classes, but these scores have {array.shape[2]}."
            )
        return _conformed(_from_scores(_numeric(array), layout.classes, None), layout)
    if _has_fractions(array, missing):
        raise InputError("These are binary scores, but the fit was not. Pass the form that was fitted.")
    votes, found = labels.factorize(array, missing)
    return _conformed(Predictions(Layout("labels", found, np.zeros(layout.n_models, bool)), votes), layout)


def parse_truth(y: Any, batch: Predictions, *, missing: Any, fixed_classes: bool) -> tuple[Predictions, Ints]:
    """The items that have a true label, and those labels as class positions."""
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
        if fixed_classes or batch.has_scores or len(strangers) == len(found):
            raise InputError(
                f"y holds {labels.preview(strangers)}, but the classes are "
                f"{labels.preview(batch.layout.classes)}. Spell them alike, or name them with classes=."
            )
        batch = with_classes(batch, labels.union([batch.layout.classes, strangers]))
    codes = labels.relabel(codes, labels.locate(found, batch.layout.classes), batch.n_classes).astype(np.intp)
    labelled = codes != NO_VOTE
    return (batch, codes) if labelled.all() else (batch[labelled], codes[labelled])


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
            f"{_model(int(strays.argmax()), layout.model_names)} gave probabilities at the fit, but these "
            "scores are not probabilities. Pass the same kind of score, or refit."
        )
    votes, scores = batch.votes[:, models], batch.raw_scores[:, models]
    if not np.array_equal(positions, np.arange(layout.n_classes)):
        votes, scores = labels.relabel(votes, positions, layout.n_classes), scores[..., np.argsort(positions)]
    return Predictions(layout, votes, scores)


def model_order(names: tuple[str, ...] | None, count: int, layout: Layout) -> slice | list[int]:
    """Where each fitted model is among the new ones: by name if both have names."""
    fitted = layout.model_names
    if names is not None and fitted is not None and names != fitted:
        if sorted(names) != sorted(fitted) or len(set(names)) < len(names):
            raise InputError(f"The fit had the models {list(fitted)}, but these are {list(names)}.")
        return [names.index(name) for name in fitted]
    if count != layout.n_models:
        raise InputError(
            f"The fit had {layout.n_models} models, but these predictions have {count}. "
            "Items go on the first axis, even a single one, and models on the second."
        )
    return slice(None)


def _as_array(data: Any) -> tuple[Array, tuple[str, ...] | None]:
    named = isinstance(data, pd.DataFrame) and all(isinstance(name, str) for name in data.columns)
    try:
        array = labels.as_label_array(data)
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
    return array, tuple(data.columns) if named else None


def _has_fractions(array: Array, missing: Any) -> bool:
    """Whether a two-dimensional array holds scores: numbers, not all of them whole."""
    if array.dtype.kind not in "fO":
        return False
    for rows in row_chunks(len(array), array.shape[1]):
        values = array[rows]
        if values.dtype == object:
            kind = pd.api.types.infer_dtype(values.ravel(), skipna=True)
            if kind not in ("floating", "mixed-integer-float"):
                if kind in ("empty", "integer", "integer-na"):
                    continue
                return False
            values = _numeric(values)
        odd = values[np.isinf(values) | ((values != np.rint(values)) & ~np.isnan(values))]
        if not labels.is_missing(odd, missing).all():
            return True
    return False


def _numeric(array: Array) -> Array:
    if array.dtype.kind in "fiub":
        return array
    try:
        if array.dtype != object:
            raise TypeError
        return np.where(pd.isna(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(
            "Scores must be real numbers. For labels, pass an array of (items, models)."
        ) from None


def _binary_scores(array: Array, missing: Any) -> Array:
    scores = _numeric(array).astype(np.float64)
    if isinstance(missing, int | float | np.number):
        scores[scores == missing] = np.nan
    return scores


def _from_binary(
    positive: Array, classes: Array | None, names: tuple[str, ...] | None, is_probability: Bools | None
) -> Predictions:
    if classes is not None and len(classes) != 2:
        raise InputError(
            f"Fractional numbers in an (items, models) array are binary scores, but classes names "
            f"{len(classes)}. Pass scores as (items, models, classes), or such labels as text."
        )
    if is_probability is None:
        is_probability = np.asarray(~((positive < 0) | (positive > 1)).any(axis=0))
    # Halving a logit on both sides makes the softmax of the pair its sigmoid.
    pair = np.where(is_probability, [1 - positive, positive], [-positive / 2, positive / 2])
    batch = _from_scores(np.ascontiguousarray(pair.transpose(1, 2, 0)), classes, names)
    return replace(batch, layout=replace(batch.layout, kind="binary"))


def _from_scores(scores: Array, classes: Array | None, names: tuple[str, ...] | None) -> Predictions:
    n_items, n_models, n_classes = scores.shape
    if n_classes == 1 and (classes is None or len(classes) == 2):
        raise InputError("The scores have one column. For binary models, pass scores[:, :, 0].")
    if classes is not None and len(classes) != n_classes:
        raise InputError(f"classes has {len(classes)} names, but the scores have {n_classes} columns.")
    votes = np.empty((n_items, n_models), vote_dtype(n_classes))
    is_probability = np.ones(n_models, bool)
    for rows in row_chunks(n_items, n_models * n_classes):
        chunk = np.ascontiguousarray(scores[rows], np.result_type(scores.dtype, np.float32))
        lowest, highest = chunk.min(), chunk.max()
        best = _first_highest(chunk)
        if not -LARGEST_SCORE <= lowest <= highest <= LARGEST_SCORE:
            best[_blank_rows(chunk, rows.start, names)] = NO_VOTE
        if n_classes > 1:  # a row of equal scores prefers no class
            level = (best == 0) & (chunk[..., 0] == chunk[..., -1])
            level[level] = np.ptp(chunk[level], axis=1) == 0
            best[level] = NO_VOTE
        votes[rows] = best
        if is_probability.any():
            odd = np.abs(chunk @ np.ones(n_classes, chunk.dtype) - 1) > PROBABILITY_SUM_TOLERANCE
            if not lowest >= 0:
                odd |= (chunk < 0).any(axis=2)
            is_probability &= ~(odd & (best != NO_VOTE)).any(axis=0)
    named = np.arange(n_classes) if classes is None else classes
    return Predictions(Layout("scores", named, is_probability, names), votes, scores)


def _first_highest(chunk: Array) -> Ints:
    """As `chunk.argmax(axis=2)`, for rows without NaN."""
    n_classes = chunk.shape[2]
    if n_classes > FEW_CLASSES:
        return chunk.argmax(axis=2)
    by_class = np.ascontiguousarray(chunk.reshape(-1, n_classes).T)
    countdown = np.arange(n_classes - 1, -1, -1, dtype=np.int8)[:, None]
    earliest = ((by_class == by_class.max(axis=0)) * countdown).max(axis=0)
    return (n_classes - 1 - earliest).reshape(chunk.shape[:2])


def _blank_rows(chunk: Array, first_item: int, names: tuple[str, ...] | None) -> Bools:
    """The all-NaN score rows. Any other score that is not an ordinary number is an error."""
    blank = np.isnan(chunk)
    faults = {
        "are partly NaN. Fill the gaps, or make the whole row NaN for a missing vote": (
            blank.any(axis=2) & ~blank.all(axis=2)
        ),
        f"are infinite, or beyond {LARGEST_SCORE:g}. Clip them, or pass probabilities, not their logs": (
            (np.abs(chunk) > LARGEST_SCORE).any(axis=2)
        ),
    }
    for fault, where in faults.items():
        if where.any():
            item, model = np.argwhere(where)[0]
            raise InputError(f"{_model(model, names)}'s scores for item {first_item + item} {fault}.")
    return blank[..., 0]


def _model(index: int, names: tuple[str, ...] | None) -> str:
    return f"Model {index}" if names is None else f"Model {names[index]!r}"

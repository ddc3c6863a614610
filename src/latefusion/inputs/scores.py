"""Arrays of scores: checking them, and finding each model's votes and kind of score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, model_title
from latefusion.inputs import labels
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype

# Wide enough for probabilities that were saved with two decimals.
PROBABILITY_SUM_TOLERANCE = 0.05
# A probability may leave the range 0 to 1 by this much after rounding, or a blend with uneven weights.
OVERSHOOT = 0.05
# Squares of scores must not overflow in single precision.
LARGEST_SCORE = 1e18
# NumPy's argmax is slow along an axis up to this long.
FEW_CLASSES = 24
# With fewer items, columns may sum to one by chance.
FEWEST_GROUPED_ROWS = 5


def has_fractions(array: Array, missing: Any) -> bool:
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
            values = as_numbers(values)
        odd = values[np.isinf(values) | ((values != np.rint(values)) & ~np.isnan(values))]
        if not labels.is_missing(odd, missing).all():
            return True
    return False


def as_numbers(array: Array) -> Array:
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


def binary_scores(array: Array, missing: Any) -> Array:
    scores = as_numbers(array).astype(np.float64)
    if isinstance(missing, int | float | np.number):
        scores[scores == missing] = np.nan
    return scores


def are_probabilities(positive: Floats) -> Bools:
    """(m,): whether each binary model's scores (n, m) lie between 0 and 1, or very nearly."""
    lowest, highest = np.fmin.reduce(positive, initial=0), np.fmax.reduce(positive, initial=0)
    return (highest <= 1 + OVERSHOOT) & (lowest >= -OVERSHOOT * highest)  # tiny margins stay margins


def sums_to_one(values: Array, *, axis: int) -> bool:
    """Whether these are probabilities along `axis`. Rows of NaN count for nothing."""
    gaps = np.abs(values.sum(axis=axis, dtype=np.float64) - 1)
    tolerance = min(PROBABILITY_SUM_TOLERANCE, 0.0051 * values.shape[axis])  # of two decimals
    return bool((gaps <= tolerance).any() and not (gaps > tolerance).any() and not (values < -1e-3).any())


def probability_groups(columns: Floats) -> int | None:
    """C, if (n, mC) holds the probabilities of m models side by side, as a soft `VotingClassifier` gives."""
    head = columns[:100]
    sums = np.rint(head.sum(axis=1))
    n_models = np.fmax.reduce(np.where(np.isfinite(sums), sums, 0))
    if len(columns) < FEWEST_GROUPED_ROWS or not 1 <= n_models <= columns.shape[1] / 2:
        return None
    width, rest = divmod(columns.shape[1], int(n_models))
    if rest or not all(sums_to_one(part.reshape(len(part), -1, width), axis=2) for part in (head, columns)):
        return None
    # A model that always says about 0, beside one that always says about 1, is no pair.
    varies = (np.fmax.reduce(columns) - np.fmin.reduce(columns) > 0.2).any()
    return width if varies or np.nanmax(np.abs(columns.sum(axis=1) - n_models)) < 1e-6 else None


def from_binary(
    positive: Array, classes: Array | None, names: tuple[str, ...] | None, is_probability: Bools | None
) -> Predictions:
    if classes is not None and len(classes) != 2:
        raise InputError(
            f"Fractional numbers in an (items, models) array are binary scores, but classes names "
            f"{len(classes)}. Pass scores as (items, models, classes), or such labels as text."
        )
    if is_probability is None:
        is_probability = are_probabilities(positive)
    clipped = np.clip(positive, 0, 1)
    positive = np.where(is_probability & (np.abs(positive - clipped) <= OVERSHOOT), clipped, positive)
    # Halving a logit on both sides makes the softmax of the pair its sigmoid.
    pair = np.where(is_probability, [1 - positive, positive], [-positive / 2, positive / 2])
    batch = from_scores(np.ascontiguousarray(pair.transpose(1, 2, 0)), classes, names)
    return replace(batch, layout=replace(batch.layout, kind="binary"))


def from_scores(scores: Array, classes: Array | None, names: tuple[str, ...] | None) -> Predictions:
    n_items, n_models, n_classes = scores.shape
    if n_classes == 1 and (classes is None or len(classes) == 2):
        raise InputError("The scores have one column. For binary models, pass scores[:, :, 0].")
    if classes is not None and len(classes) != n_classes:
        raise InputError(f"classes has {len(classes)} names, but the scores have {n_classes} columns.")
    votes = np.empty((n_items, n_models), vote_dtype(n_classes))
    is_probability = np.ones(n_models, bool)
    for rows in row_chunks(n_items, n_models * n_classes):
        chunk = np.ascontiguousarray(scores[rows], np.result_type(scores.dtype, np.float32))
        best, level = _first_highest(chunk)
        lowest, highest = chunk.min(), chunk.max()
        if n_classes > 1:  # a row of equal scores prefers no class
            best[level] = NO_VOTE
        if not -LARGEST_SCORE <= lowest <= highest <= LARGEST_SCORE:
            best[_blank_rows(chunk, rows.start, names)] = NO_VOTE
        votes[rows] = best
        for part in (slice(1), slice(None)):  # logits mostly show on the first item
            if is_probability.any():
                odd = np.abs(chunk[part] @ np.ones(n_classes, chunk.dtype) - 1) > PROBABILITY_SUM_TOLERANCE
                if not lowest >= 0:
                    odd |= (chunk[part] < 0).any(axis=2)
                is_probability &= ~(odd & (best[part] != NO_VOTE)).any(axis=0)
    named = np.arange(n_classes) if classes is None else classes
    return Predictions(Layout("scores", named, is_probability, names), votes, scores)


def _first_highest(chunk: Array) -> tuple[Ints, Bools]:
    """As `chunk.argmax(axis=2)`, for rows without NaN; and whether all of a row's scores are equal."""
    n_classes = chunk.shape[2]
    if n_classes > FEW_CLASSES:
        best = chunk.argmax(axis=2)
        level = (best == 0) & (chunk[..., 0] == chunk[..., -1])
        level[level] = (chunk[level] == chunk[level][:, :1]).all(axis=1)
        return best, level
    by_class = np.ascontiguousarray(chunk.reshape(-1, n_classes).T)
    is_highest = by_class == by_class.max(axis=0)
    countdown = np.arange(n_classes - 1, -1, -1, dtype=np.int8)[:, None]
    earliest = (is_highest.view(np.int8) * countdown).max(axis=0)
    return (n_classes - 1 - earliest).reshape(chunk.shape[:2]), is_highest.all(axis=0).reshape(
        chunk.shape[:2]
    )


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
            raise InputError(f"{model_title(model, names)}'s scores for item {first_item + item} {fault}.")
    return blank[..., 0]

"""Arrays of scores: checking them, and finding each model's votes and kind of score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, model_title
from latefusion.inputs import rules
from latefusion.inputs.headings import names_margin
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype

# Squares of scores must not overflow in single precision.
LARGEST_SCORE = 1e18
# NumPy's argmax is slow along an axis up to this long.
FEW_CLASSES = 24
# With fewer items, columns may sum to one by chance.
FEWEST_GROUPED_ROWS = 5


def read_scores(
    scores: Array,
    classes: Array | None,
    names: tuple[str, ...] | None,
    types: Sequence[str | None],
    *,
    ask: bool,
) -> Predictions:
    """Scores (n, m, C) or positive-class scores (n, m), of these types."""
    scores, found, is_probability = typed(scores, names, types, ask=ask)
    batch = (from_scores if scores.ndim == 3 else from_binary)(scores, classes, names, is_probability)
    return replace(batch, layout=replace(batch.layout, score_types=found))


def typed(
    scores: Array, names: tuple[str, ...] | None, types: Sequence[str | None], *, ask: bool
) -> tuple[Array, tuple[str, ...], Bools]:
    """The scores as probabilities or logits, each model's type, and whether it gives the former.

    A type that is None comes from the rules. What they leave open is refused if `ask`, and else a logit.
    """
    found, is_probability, result = [], np.empty(len(types), bool), scores
    for model, given in enumerate(types):
        own, who = scores[:, model], model_title(model, names)
        try:
            kind = given or rules.score_type_of(
                own, who, named_margin=names_margin(names[model] if names else "")
            )
        except rules.Ambiguous as doubt:
            if ask or (own.ndim == 2 and "missing" in doubt.readings[0]):  # no shape explains a code
                raise
            kind = "logit"
        is_ready = own.ndim == 2 and kind == "probability" and not given
        values, is_probability[model] = (own, True) if is_ready else rules.as_scores(own, kind, who)
        if values is not own:
            result = scores.astype(np.result_type(scores, np.float32)) if result is scores else result
            result[:, model] = values
        found.append(kind)
    return result, tuple(found), is_probability


def probability_groups(columns: Floats) -> int | None:
    """C, if (n, mC) holds the probabilities of m models side by side, as a soft `VotingClassifier` gives."""
    head = columns[:100]
    sums = np.rint(head.sum(axis=1))
    n_models = np.fmax.reduce(np.where(np.isfinite(sums), sums, 0))
    if len(columns) < FEWEST_GROUPED_ROWS or not 1 <= n_models <= columns.shape[1] / 2:
        return None
    width, rest = divmod(columns.shape[1], int(n_models))
    if rest or not all(rules.sums_to_one(part.reshape(len(part), -1, width)) for part in (head, columns)):
        return None
    if np.any(sums < n_models):  # rows of zeros are binary models' scores here
        return None
    # A model that always says about 0, beside one that always says about 1, is no pair.
    varies = (np.fmax.reduce(columns) - np.fmin.reduce(columns) > 0.2).any()
    return width if varies or np.nanmax(np.abs(columns.sum(axis=1) - n_models)) < 1e-6 else None


def from_binary(
    positive: Array, classes: Array | None, names: tuple[str, ...] | None, is_probability: Bools
) -> Predictions:
    if classes is not None and len(classes) != 2:
        raise InputError(
            f"Fractional numbers in an (items, models) array are binary scores, but classes names "
            f"{len(classes)}. Pass scores as (items, models, classes), or such labels as text."
        )
    positive = positive.astype(np.float64)
    np.clip(positive, 0, 1, out=positive, where=is_probability)
    batch = from_scores(rules.both_classes(positive, is_probability), classes, names, is_probability)
    return replace(batch, layout=replace(batch.layout, kind="binary"))


def from_scores(
    scores: Array, classes: Array | None, names: tuple[str, ...] | None, is_probability: Bools | None = None
) -> Predictions:
    """Probabilities or logits (n, m, C), as they are. A row of NaN, or of zero probability, is no vote."""
    n_items, n_models, n_classes = scores.shape
    if n_classes == 1 and (classes is None or len(classes) == 2):
        raise InputError("The scores have one column. For binary models, pass scores[:, :, 0].")
    if classes is not None and len(classes) != n_classes:
        raise InputError(f"classes has {len(classes)} names, but the scores have {n_classes} columns.")
    if is_probability is None:
        silent = [np.isnan(own[:1]).all() and np.isnan(own).all() for own in scores.swapaxes(0, 1)]
        is_probability = np.array([rules.sums_to_one(own) for own in scores.swapaxes(0, 1)]) | silent
    votes = np.empty((n_items, n_models), vote_dtype(n_classes))
    for rows in row_chunks(n_items, n_models * n_classes):
        chunk = np.ascontiguousarray(scores[rows], np.result_type(scores.dtype, np.float32))
        best, highest = _first_highest(chunk)
        best[is_probability & (highest == 0)] = NO_VOTE
        if not -LARGEST_SCORE <= chunk.min() <= highest.max() <= LARGEST_SCORE:
            best[_blank_rows(chunk, rows.start, names)] = NO_VOTE
        votes[rows] = best
    named = np.arange(n_classes) if classes is None else classes
    return Predictions(Layout("scores", named, is_probability, names), votes, scores)


def _first_highest(chunk: Array) -> tuple[Ints, Floats]:
    """As `chunk.argmax(axis=2)` and `chunk.max(axis=2)`, for rows without NaN."""
    n_classes = chunk.shape[2]
    if n_classes > FEW_CLASSES:
        best = chunk.argmax(axis=2)
        return best, np.take_along_axis(chunk, best[..., None], axis=2)[..., 0]
    by_class = np.ascontiguousarray(chunk.transpose(2, 0, 1))
    highest = by_class.max(axis=0)
    countdown = np.arange(n_classes - 1, -1, -1, dtype=np.int8)[:, None, None]
    return n_classes - 1 - ((by_class == highest).view(np.int8) * countdown).max(axis=0), highest


def _blank_rows(chunk: Array, first_item: int, names: tuple[str, ...] | None) -> Bools:
    """The all-NaN score rows. Any other score that is not an ordinary number is an error."""
    blank = np.isnan(chunk)
    faults = {
        "are partly NaN. Fill the gaps, or make the whole row NaN for a missing vote": (
            blank.any(axis=2) & ~blank.all(axis=2)
        ),
        f"are infinite, or beyond {LARGEST_SCORE:g}. Clip them, or name their score_type": (
            (np.abs(chunk) > LARGEST_SCORE).any(axis=2)
        ),
    }
    for fault, where in faults.items():
        if where.any():
            item, model = np.argwhere(where)[0]
            raise InputError(f"{model_title(model, names)}'s scores for item {first_item + item} {fault}.")
    return blank[..., 0]

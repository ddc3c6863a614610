"""Signs that scores are not of the kind, or on the axes, that they were read as."""

from collections.abc import Iterator

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.inputs.misreadings.sign import (
    FEWEST_ROWS,
    FEWEST_VOTES,
    SAMPLE_ITEMS,
    Misreading,
    spread_items,
    title,
)
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.scores import PROBABILITY_SUM_TOLERANCE, sums_to_one

SAMPLE_SCORES = 4_000
MOST_MIXED_COLUMNS = 5  # among more classes, a rare one may always score low
LARGEST_MARGIN = 30  # a larger score is more likely a per cent


def binary_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    assert batch.raw_scores is not None
    positive = batch.raw_scores[spread_items(len(batch), SAMPLE_ITEMS), :, 1].astype(np.float64)
    if batch.layout.is_probability.all() and len(batch) >= FEWEST_ROWS:
        sums, varies = positive.sum(axis=1), np.ptp(positive, axis=0) > 0.2
        whole = np.rint(sums[0])
        if varies.any() and 1 <= whole <= batch.n_models / 2 and sums_to_one(positive / whole, axis=1):
            fact = f"each column is read as a model, but every row sums to {whole:g}, as classes' scores do"
            yield Misreading("grouped_sums", fact, certain=True)
        pairs = varies[1:] & (np.abs(positive[:, 1:] + positive[:, :-1] - 1) < 0.011).all(axis=0)
        if pairs.any():
            first, second = (title(batch, at) for at in pairs.argmax() + np.arange(2))
            yield Misreading("grouped_sums", f"{first} and {second} sum to one, as one model's classes do")
    if (
        1 < len(batch) < batch.n_models / 2
        and batch.n_models >= FEWEST_ROWS
        and sums_to_one(positive, axis=0)
    ):
        yield Misreading("other_axis", "the probabilities sum to one along the axis of the items")
    margins = np.flatnonzero(~batch.layout.is_probability).tolist()
    scores = 2 * positive  # a margin is stored halved
    yield from mark_signs(batch, scores)
    suspects = [at for at in margins if _is_one_sided(sample.votes[:, at], 1)]
    fewest = np.where((np.abs(scores) > LARGEST_MARGIN).any(axis=0), 2, FEWEST_VOTES)
    if found := [at for at in suspects if _is_one_sided(batch.votes[:, at], fewest[at])]:
        yield Misreading(
            "one_sided",
            f"{title(batch, *found)} always votes for the same class: its scores leave the range 0 to 1, so "
            "they are read as margins, and all have one sign",
        )
    inside, near = ((np.abs(scores - 0.5) <= reach).sum(axis=0) for reach in (0.5, 1))
    cast = np.isfinite(scores).sum(axis=0)
    if found := [at for at in margins if FEWEST_ROWS <= near[at] == cast[at] <= inside[at] / 0.75]:
        yield Misreading(
            "overshoot",
            f"a few scores of {title(batch, *found)} leave the range 0 to 1, so all are read as margins, "
            "and any above 0 votes for the positive class",
        )


def mark_signs(batch: Predictions, scores: Floats) -> Iterator[Misreading]:
    """One whole number beside probabilities. `scores` has the models on its second axis."""
    for model in np.flatnonzero(~batch.layout.is_probability[: scores.shape[1]]).tolist():
        values = np.unique(scores[:, model])
        marks, inside = values[(values < 0) | (values > 1)], values[(values >= 0) & (values <= 1)]
        enough = len(inside) >= FEWEST_ROWS or np.array_equal(inside, (0, 1))
        if enough and len(marks) == 1 and marks[0].is_integer():
            yield Misreading(
                "mark_among_scores",
                f"the scores of {title(batch, model)} lie between 0 and 1, but for {marks[0]:g}, which "
                "makes all of them read as margins",
            )


def _is_one_sided(votes: Ints, fewest: int) -> bool:
    cast = votes[votes != NO_VOTE]
    return len(cast) >= fewest and cast.min() == cast.max()


def score_signs(batch: Predictions, sample: Predictions) -> Iterator[Misreading]:
    if batch.n_classes > 2 and len(batch) >= FEWEST_ROWS and _are_sorted(batch, sample):
        yield Misreading(
            "rankings", "every model's scores fall from the first column to the last in every row"
        )
    if batch.layout.is_probability.all() or batch.n_classes < 2:
        return
    assert batch.raw_scores is not None
    count = max(2 * FEWEST_ROWS, SAMPLE_SCORES // (batch.n_models * batch.n_classes))
    part = batch[spread_items(len(batch), count)]
    scores, voted = part.scores(), part.present
    in_range = ((scores >= 0) & (scores <= 1)).all(axis=(0, 2))
    if in_range.all():
        for axis, name, values in ((1, "models", part.raw_scores), (0, "items", batch.raw_scores)):
            assert values is not None
            length = values.shape[axis]
            enough = length > 1 and values.size >= 2 * FEWEST_ROWS * length
            if enough and sums_to_one(values[:, :, :2], axis=axis) and sums_to_one(values, axis=axis):
                fact = f"the probabilities sum to one along the axis of the {name}, not that of the classes"
                yield Misreading("other_axis", fact, certain=True)
    sums: Floats = scores.sum(axis=2)
    off = ((np.abs(sums - 1) > PROBABILITY_SUM_TOLERANCE) & voted).sum(axis=0)
    if len(found := np.flatnonzero(in_range & (off >= FEWEST_ROWS // 2) & (4 * off > voted.sum(axis=0)))):
        own = sums[voted[:, found[0]], found[0]]
        yield Misreading(
            "no_sum",
            f"the scores of {title(batch, *found)} lie between 0 and 1, but an item's sum to between "
            f"{own.min():.2f} and {own.max():.2f}, so they are read as logits, with one class an item",
        )
    # Logits are alike in range from class to class. A probability beside a loss or a label is not.
    reach: Floats = np.abs(scores - 0.5).max(axis=0)
    inside, far = (reach <= 0.5) & ((scores % 1).max(axis=0) > 0), reach > 1
    mixed = (voted.sum(axis=0) >= 2 * FEWEST_VOTES) & inside.any(axis=1) & far.any(axis=1)
    mixed &= ~are_per_cents(scores, voted)
    if len(found := np.flatnonzero(mixed & (batch.n_classes <= MOST_MIXED_COLUMNS))):
        narrow, wide = (str(batch.layout.classes[own[found[0]].argmax()]) for own in (inside, far))
        yield Misreading(
            "mixed_columns",
            f"{narrow!r} and {wide!r} are read as classes of {title(batch, *found)}, but only the first "
            "stays between 0 and 1",
        )


def _are_sorted(batch: Predictions, sample: Predictions) -> bool:
    """As the scores of an item's best, second and third class are."""
    if sample.votes.max() > 0 or batch.votes.max() > 0:
        return False
    steps = np.diff(batch[:FEWEST_VOTES].scores(), axis=2)
    return bool(steps.max() <= 0 and steps[..., 1].min() < steps[..., 1].max() < 0)


def are_per_cents(scores: Floats, voted: Bools) -> Bools:
    """(m,): whose rows sum to 100."""
    return ((np.abs(scores.sum(axis=2) / 100 - 1) <= PROBABILITY_SUM_TOLERANCE) | ~voted).all(axis=0)

"""The matched files as one `Predictions`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype
from latefusion.inputs.scores import PROBABILITY_SUM_TOLERANCE
from latefusion.io.columns.context import Context
from latefusion.io.columns.source import Labels, Model, Scores
from latefusion.io.limits import check_size
from latefusion.io.matching.ids import ABSENT
from latefusion.io.messages import listed, warn

JOIN_CELLS = 1 << 21
SPLIT_CURE = "Split the items, and use --save and --load."


@dataclass
class Member:
    """A model, and where its rows and classes go."""

    model: Model
    position: int
    rows: Ints | None  # each item's row in its file or ABSENT; None where they are in order
    classes: Ints  # the position of each of its spellings


def join(
    members: list[Member], n_items: int, classes: Array, names: tuple[str, ...], context: Context
) -> Predictions:
    check_size("The files", "models", len(names), "Leave some out.")
    check_size("The files", "votes (items x models)", n_items * len(names), SPLIT_CURE)
    votes = np.full((n_items, len(names)), NO_VOTE, vote_dtype(len(classes)))
    layout = Layout("labels", classes, np.zeros(len(names), bool), names)
    scored = [member.model for member in members if isinstance(member.model, Scores)]
    if not scored:
        for rows in row_chunks(n_items, 1, JOIN_CELLS // 8):
            for member in members:
                votes[rows, member.position] = _votes(member, rows)
        return Predictions(layout, votes)

    check_size("The files", "scores (items x models x classes)", votes.size * len(classes), SPLIT_CURE)
    _warn_of_gaps(members, classes)
    is_probability = np.ones(len(names), bool)
    dtype = np.result_type(np.float16, *(scores.stored.dtype for scores in scored))
    dtype = np.result_type(dtype, np.float64) if any(scores.width == 1 for scores in scored) else dtype
    margins = [_gives_margins(member, context.fitted) for member in members]

    def blocks() -> Iterator[Floats]:
        for rows in row_chunks(n_items, len(names) * len(classes), JOIN_CELLS):
            context.progress("Matching the files", rows.start / n_items)
            block = np.full((rows.stop - rows.start, len(names), len(classes)), np.nan, dtype)
            for member, margin in zip(members, margins, strict=True):
                _fill(block[:, member.position], member, rows, margin)
            parsed = parse(block, classes=np.arange(len(classes)))
            votes[rows] = parsed.votes
            is_probability[~parsed.layout.is_probability] = False
            yield block

    scores = context.scratch.gather(blocks())
    binary = len(classes) == 2 and all(
        isinstance(member.model, Scores) and member.model.width == 1 and member.classes[1] == 1
        for member in members
    )
    layout = replace(layout, kind="binary" if binary else "scores", is_probability=is_probability)
    return Predictions(layout, votes, scores)


def _votes(member: Member, items: slice) -> Ints:
    assert isinstance(member.model, Labels)
    lookup = np.append(member.classes, NO_VOTE)
    if member.rows is None:
        return lookup[member.model.codes[items]]
    rows = member.rows[items]
    return np.where(rows == ABSENT, NO_VOTE, lookup[member.model.codes[rows]])


def _fill(target: Floats, member: Member, items: slice, margins: bool) -> None:
    """Write one model's scores into (items, classes), which starts as NaN."""
    if isinstance(member.model, Labels):
        votes = _votes(member, items)
        target[votes != NO_VOTE] = votes[votes != NO_VOTE, None] == np.arange(target.shape[1])
        return
    held = slice(None) if member.rows is None else np.flatnonzero(member.rows[items] != ABSENT)
    scores = member.model.rows(items if member.rows is None else member.rows[items][held]).astype(
        target.dtype
    )
    if scores.shape[1] == 1:  # halving a logit on both sides makes the softmax of the pair its sigmoid
        scores = np.hstack([-scores / 2, scores / 2] if margins else [1 - scores, scores])
    if np.array_equal(member.classes, np.arange(target.shape[1])):
        target[held] = scores
        return
    # A class that the model lacks gets no probability, or the item's lowest logit.
    lowest = scores.min(axis=1, keepdims=True)
    sum_to_one = np.abs(scores.sum(axis=1, keepdims=True) - 1) <= PROBABILITY_SUM_TOLERANCE
    filled = np.repeat(np.where(sum_to_one & (lowest >= 0), 0, lowest), target.shape[1], axis=1)
    filled[:, member.classes] = scores
    target[held] = filled


def _gives_margins(member: Member, fitted: Layout | None) -> bool:
    """Whether a model with one score gives margins. A few new items cannot tell, but the fit can."""
    model = member.model
    if not isinstance(model, Scores) or model.width > 1:
        return False
    if fitted is not None and fitted.kind != "labels" and not fitted.is_probability[member.position]:
        return True
    chunks = (model.rows(rows) for rows in row_chunks(len(model.stored), 1))
    return any(((chunk < 0) | (chunk > 1)).any() for chunk in chunks)


def _warn_of_gaps(members: list[Member], classes: Array) -> None:
    bare = [str(member.model.name) for member in members if isinstance(member.model, Labels)]
    if bare:
        warn(f"No scores from {listed(bare)}: each label counts as a probability of 1 for its class.")
    for member in members:
        if isinstance(member.model, Scores) and len(member.classes) < len(classes):
            lacking = map(str, np.delete(classes, member.classes))
            warn(f"{member.model.path} has no scores for {listed(lacking)}, so it never votes that way.")

"""The matched files as one `Predictions`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype
from latefusion.inputs.scores import PROBABILITY_SUM_TOLERANCE, are_probabilities, from_scores
from latefusion.inputs.sparse_votes import from_codes
from latefusion.io.columns.context import Context
from latefusion.io.columns.source import Crowd, Labels, Model, Scores, names_of
from latefusion.io.limits import check_size
from latefusion.io.matching.ids import ABSENT
from latefusion.io.messages import counted, listed, warn

JOIN_CELLS = 1 << 21
SPLIT_CURE = "Split the items, and use --save and --load."


@dataclass
class Member:
    """A model or a crowd, and where its rows and classes go."""

    model: Model
    positions: Ints  # among all models: its own, or one for each voter of a crowd
    rows: Ints | None  # each item's row in its file or ABSENT; None where they are in order
    classes: Ints  # the position of each of its spellings


def join(
    members: list[Member], n_items: int, classes: Array, names: tuple[str, ...], context: Context
) -> Predictions:
    check_size("The files", "models", len(names), "Leave some out.")
    layout = Layout("labels", classes, np.zeros(len(names), bool), names)
    bare = [member for member in members if isinstance(member.model, Labels)]
    crowded = any(isinstance(member.model, Crowd) for member in bare)
    if crowded and len(bare) == len(members):
        return _sparse_votes(bare, n_items, layout)
    check_size("The files", "votes (items x models)", n_items * len(names), SPLIT_CURE)
    votes = (
        _sparse_votes(bare, n_items, layout).dense().votes if crowded else _dense_votes(bare, n_items, layout)
    )
    if len(bare) == len(members):
        return Predictions(layout, votes)
    check_size("The files", "scores (items x models x classes)", votes.size * len(classes), SPLIT_CURE)
    _check_gaps(members, classes, context.options.task)
    return _with_scores(members, Predictions(layout, votes), context)


def _dense_votes(members: list[Member], n_items: int, layout: Layout) -> Ints:
    votes = np.full((n_items, layout.n_models), NO_VOTE, vote_dtype(layout.n_classes))
    for items in row_chunks(n_items, 1, JOIN_CELLS // 8):
        for member in members:
            assert isinstance(member.model, Labels)
            rows = items if member.rows is None else member.rows[items]
            cast = np.append(member.classes, NO_VOTE)[member.model.codes[rows]]
            votes[items, member.positions[0]] = (
                cast if member.rows is None else np.where(rows == ABSENT, NO_VOTE, cast)
            )
    return votes


def _sparse_votes(members: list[Member], n_items: int, layout: Layout) -> Predictions:
    triples = []
    for member in members:
        labels = member.model
        assert isinstance(labels, Labels)
        if isinstance(labels, Crowd):
            items, models = labels.items, member.positions[labels.models]
        else:
            items, models = np.arange(len(labels.codes)), np.repeat(member.positions, len(labels.codes))
        if member.rows is not None:
            held = np.flatnonzero(member.rows != ABSENT)
            items = held[np.argsort(member.rows[held])][items]
        triples.append((items, models, np.append(member.classes, NO_VOTE)[labels.codes]))
    items, models, cast = map(np.concatenate, zip(*triples, strict=True))
    batch, n_repeated = from_codes(items, models, cast, n_items, layout)
    if n_repeated:
        warn(
            f"In {counted(n_repeated, 'case')}, a model voted on an item more than once. It counts once, for "
            "its most frequent label, or in a tie its last. If several columns name an item together, give "
            "--id-column for each."
        )
    return batch


def _with_scores(members: list[Member], bare: Predictions, context: Context) -> Predictions:
    """`bare` has the votes of the models that give only labels. The others' are filled in."""
    votes, layout = bare.votes, bare.layout
    scored = [(member, member.model) for member in members if isinstance(member.model, Scores)]
    labelled = [at for member in members if isinstance(member.model, Labels) for at in member.positions]
    dtype = np.result_type(np.float16, *{scores.stored.dtype for _, scores in scored})
    dtype = np.result_type(dtype, np.float64) if any(scores.width == 1 for _, scores in scored) else dtype
    margins = [_gives_margins(scores, member.positions[0], context.fitted) for member, scores in scored]
    is_probability = np.ones(layout.n_models, bool)
    judge = _multilabel_votes if context.options.task == "multilabel" else _exclusive_votes

    def blocks() -> Iterator[Floats]:
        for rows in row_chunks(len(votes), layout.n_models * layout.n_classes, JOIN_CELLS):
            context.progress("Matching the files", rows.start / len(votes))
            block = np.full((rows.stop - rows.start, layout.n_models, layout.n_classes), np.nan, dtype)
            cast = votes[rows][:, labelled, None]
            block[:, labelled] = np.where(cast == NO_VOTE, np.nan, cast == np.arange(layout.n_classes))
            for (member, _), margin in zip(scored, margins, strict=True):
                _fill(block[:, member.positions[0]], member, rows, margin)
            votes[rows], probable = judge(block)
            is_probability[~probable] = False
            yield block

    stored = context.scratch.gather(blocks())
    binary = (
        layout.n_classes == 2
        and not labelled
        and all(scores.width == 1 and member.classes[1] == 1 for member, scores in scored)
    )
    layout = replace(layout, kind="binary" if binary else "scores", is_probability=is_probability)
    return Predictions(layout, votes, stored)


def _exclusive_votes(block: Floats) -> tuple[Ints, Bools]:
    """Each row's vote, and whether each model gives probabilities."""
    batch = from_scores(block, np.arange(block.shape[2]), None)
    return batch.votes, batch.layout.is_probability


def _multilabel_votes(block: Floats) -> tuple[Ints, Bools]:
    """A row of equal scores, such as all zeros, is an answer too."""
    votes = np.where(np.isnan(block).all(axis=2), NO_VOTE, block.argmax(axis=2))
    return votes, are_probabilities(block.transpose(0, 2, 1).reshape(-1, block.shape[1]))


def _fill(target: Floats, member: Member, items: slice, margins: bool) -> None:
    """Write one model's scores into (items, classes), which starts as NaN."""
    assert isinstance(member.model, Scores)
    held = slice(None) if member.rows is None else np.flatnonzero(member.rows[items] != ABSENT)
    rows = items if member.rows is None else member.rows[items][held]
    scores = member.model.rows(rows).astype(target.dtype)
    if scores.shape[1] == 1 and margins:
        scores = np.hstack([-scores / 2, scores / 2])  # the softmax of this pair is the sigmoid
    elif scores.shape[1] == 1:
        scores = np.hstack([1 - scores, scores]).clip(0, 1)
    if np.array_equal(member.classes, np.arange(target.shape[1])):
        target[held] = scores
        return
    # A class that the model lacks gets no probability, or the item's lowest logit.
    lowest = scores.min(axis=1, keepdims=True)
    sum_to_one = np.abs(scores.sum(axis=1, keepdims=True) - 1) <= PROBABILITY_SUM_TOLERANCE
    filled = np.repeat(np.where(sum_to_one & (lowest >= 0), 0, lowest), target.shape[1], axis=1)
    filled[:, member.classes] = scores
    target[held] = filled


def _gives_margins(model: Scores, position: int, fitted: Layout | None) -> bool:
    """Whether a model with one score gives margins. A few new items cannot tell, but the fit can."""
    if model.width > 1:
        return False
    if fitted is not None and fitted.kind != "labels" and not fitted.is_probability[position]:
        return True
    return not all(are_probabilities(model.rows(rows))[0] for rows in row_chunks(len(model.stored), 1))


def _check_gaps(members: list[Member], classes: Array, task: str) -> None:
    bare = [name for member in members if isinstance(member.model, Labels) for name in names_of(member.model)]
    if bare:
        warn(f"No scores from {listed(bare)}: each label counts as a probability of 1 for its class.")
    for member in members:
        if isinstance(member.model, Scores) and len(member.classes) < len(classes):
            fault = (
                f"{member.model.path} has no scores for "
                f"{listed(map(str, np.delete(classes, member.classes)))}"
            )
            if task == "multilabel":
                raise InputError(f"{fault}. Add them, or leave those classes out with --ignore.")
            warn(f"{fault}, so it never votes that way.")

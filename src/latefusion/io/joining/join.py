"""The matched files as one `Predictions`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks, vote_dtype
from latefusion.inputs.rules import as_scores, both_classes
from latefusion.inputs.scores import from_scores
from latefusion.inputs.sparse_votes import from_codes
from latefusion.io.joining.ids import ABSENT
from latefusion.io.joining.score_types import judged
from latefusion.io.messages import SPLIT_CURE, check_size, listed, warn
from latefusion.io.roles.source import Context, Crowd, Labels, Model, Scores

JOIN_CELLS = 1 << 18


@dataclass
class Member:
    """A model or a crowd, and where its rows and classes go."""

    model: Model
    title: str  # for messages
    positions: Ints  # among all models: its own, or one for each voter of a crowd
    rows: Ints | None  # each item's row in its file or ABSENT; None where they are in order
    classes: Ints  # the position of each of its spellings


def join(members: list[Member], n_items: int, layout: Layout, context: Context) -> Predictions:
    """`layout` names the classes and the models."""
    check_size("The files", "models", layout.n_models, "Leave some out.")
    bare = [member for member in members if isinstance(member.model, Labels)]
    crowded = any(isinstance(member.model, Crowd) for member in bare)
    if crowded and len(bare) == len(members):
        return _sparse_votes(bare, n_items, layout)
    check_size("The files", "votes (items x models)", n_items * layout.n_models, SPLIT_CURE)
    votes = _sparse_votes(bare, n_items, layout).votes if crowded else _dense_votes(bare, n_items, layout)
    if len(bare) == len(members):
        return Predictions(layout, votes)
    check_size("The files", "scores (items x models x classes)", votes.size * layout.n_classes, SPLIT_CURE)
    _check_gaps(members, layout.classes, context.options.task)
    return _with_scores(members, layout, votes, context)


def _dense_votes(members: list[Member], n_items: int, layout: Layout) -> Ints:
    votes = np.full((n_items, layout.n_models), NO_VOTE, vote_dtype(layout.n_classes))
    for items in row_chunks(n_items, 1, JOIN_CELLS):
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
    return from_codes(items, models, cast, n_items, layout)


def _with_scores(members: list[Member], layout: Layout, votes: Ints, context: Context) -> Predictions:
    """`votes` has those of the models that give only labels. The others' are filled in."""
    scored = [(member, member.model) for member in members if isinstance(member.model, Scores)]
    labelled = [at for member in members if isinstance(member.model, Labels) for at in member.positions]
    dtype = np.result_type(np.float16, *{scores.stored.dtype for _, scores in scored})
    as_stored = all(one.width > 1 and one.score_type in ("probability", "logit") for _, one in scored)
    is_probability = np.ones(layout.n_models, bool)
    types = ["probability"] * layout.n_models
    for member, scores in scored:
        types[member.positions[0]] = scores.score_type

    def blocks() -> Iterator[Floats]:
        for rows in row_chunks(len(votes), layout.n_models * layout.n_classes, JOIN_CELLS):
            context.progress("Matching the files", rows.start / len(votes))
            shape = (rows.stop - rows.start, layout.n_models, layout.n_classes)
            block = np.full(shape, np.nan, dtype if as_stored else np.float64)
            cast = votes[rows][:, labelled, None]
            block[:, labelled] = np.where(cast == NO_VOTE, np.nan, cast == np.arange(layout.n_classes))
            for member, _ in scored:
                at = member.positions[0]
                is_probability[at] = _fill(block[:, at], member, rows, context)
            if context.options.task == "multilabel":  # a model may skip single classes
                votes[rows] = np.where(np.isnan(block).all(axis=2), NO_VOTE, block.argmax(axis=2))
            else:
                votes[rows] = from_scores(block, layout.classes, None, is_probability).votes
            yield block

    stored = context.scratch.gather(blocks(), len(votes))
    lone = all(scores.width == 1 and member.classes[-1] == 1 for member, scores in scored)
    kind = "binary" if lone and layout.n_classes == 2 and not labelled else "scores"
    layout = replace(layout, kind=kind, is_probability=is_probability, score_types=tuple(types))  # type: ignore[arg-type]
    return Predictions(layout, votes, stored)


def _fill(target: Floats, member: Member, items: slice, context: Context) -> bool:
    """Write one model's scores into (items, classes), which starts as NaN. True for probabilities."""
    model = member.model
    assert isinstance(model, Scores)
    held = slice(None) if member.rows is None else np.flatnonzero(member.rows[items] != ABSENT)
    given = np.asarray(model.rows(items if member.rows is None else member.rows[items][held]), target.dtype)
    scores, is_probability = as_scores(judged(given, context.options), model.score_type, member.title)
    scores = scores.reshape(given.shape)
    if len(member.classes) > model.width:
        scores = both_classes(scores[:, 0], is_probability)
    if not np.array_equal(member.classes, np.arange(target.shape[1])):
        # A class that the model lacks gets no probability, or the item's lowest logit.
        lowest = scores.min(axis=1, keepdims=True)
        own, scores = scores, np.repeat(0 * lowest if is_probability else lowest, target.shape[1], axis=1)
        scores[:, member.classes] = own
    target[held] = scores
    return is_probability


def _check_gaps(members: list[Member], classes: Array, task: str) -> None:
    for member in members:
        if (
            isinstance(member.model, Scores)
            and len(member.classes) < len(classes)
            and not member.model.is_ranked
        ):
            fault = f"{member.title} has no scores for {listed(map(str, np.delete(classes, member.classes)))}"
            if task == "multilabel":
                raise InputError(f"{fault}. Add them, or leave those classes out with --ignore.")
            warn(f"{fault}, so it never votes that way.")

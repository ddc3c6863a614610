"""The matched files as one `Predictions`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs.matching import conformed
from latefusion.inputs.predictions import NO_VOTE, Kind, Layout, Predictions, relabel, row_chunks, vote_dtype
from latefusion.inputs.rules import Ambiguous, are_ranks, as_scores, both_classes
from latefusion.inputs.scores import from_scores
from latefusion.inputs.sparse_votes import from_codes
from latefusion.io.joining.classes import Vocabulary, worded_pair
from latefusion.io.joining.ids import ABSENT, Alignment
from latefusion.io.joining.model_names import place_models
from latefusion.io.joining.score_types import judged, settle_score_types
from latefusion.io.messages import SPLIT_CURE, check_size, listed
from latefusion.io.roles.source import Context, Crowd, Labels, Scores, Source

JOIN_CELLS = 1 << 18


def join(
    sources: list[Source], alignment: Alignment, truth: Source | None, context: Context
) -> tuple[Predictions, Vocabulary]:
    options, fitted, n_items = context.options, context.fitted, alignment.n_items
    names = place_models(sources, alignment, context)
    models = [model for source in sources for model in source.models]
    bare = [model for model in models if isinstance(model, Labels)]
    scored = [model for model in models if isinstance(model, Scores)]
    settle_score_types(scored, options, fitted)
    fixed = [] if fitted is None else list(map(str, fitted.classes))
    if truth and not (fixed or options.classes):
        fixed = worded_pair(models, truth)
    vocabulary = Vocabulary(sources, options, fixed)
    classes = np.array(vocabulary.names, object)
    if fitted is not None:
        classes[: fitted.n_classes] = fitted.classes
    elif not any(model.spellings for model in models):
        raise InputError(f"{sources[0].path}: every vote is missing, so there is nothing to fuse.")
    check_size("The files", "models", len(names), "Leave some out.")
    marks = tuple(options.missing)
    layout = Layout("labels", classes, np.zeros(len(names), bool), tuple(names), missing=marks)
    crowded = any(source.is_crowd for source in sources)
    if scored or not crowded:
        check_size("The files", "votes (items x models)", n_items * len(names), SPLIT_CURE)
    batch = (_sparse_votes if crowded else _dense_votes)(bare, vocabulary, n_items, layout)
    if scored:
        batch = _with_scores(batch, bare, scored, vocabulary, context)
    elif not (crowded or fixed or options.classes or options.layout) and are_ranks(batch.votes, classes):
        raise Ambiguous(
            f"{sources[0].path}: each model gives each of a run of numbers once. If those are ranks, divide "
            "them by the number of items. They may also be classes.",
            [{"layout": "labels"}],
        )
    return (conformed(batch, fitted) if fitted and fitted.kind != "labels" else batch), vocabulary


def _dense_votes(models: list[Labels], vocabulary: Vocabulary, n_items: int, layout: Layout) -> Predictions:
    votes = np.full((n_items, layout.n_models), NO_VOTE, vote_dtype(layout.n_classes))
    for model in models:
        cast = relabel(model.codes, vocabulary.locate(model.spellings), layout.n_classes)
        if model.own_rows is not None:
            cast = np.append(cast, cast.dtype.type(NO_VOTE))[model.own_rows]  # ABSENT picks the last
        votes[:, model.positions[0]] = cast
    return Predictions(layout, votes)


def _sparse_votes(models: list[Labels], vocabulary: Vocabulary, n_items: int, layout: Layout) -> Predictions:
    triples = []
    for model in models:
        if isinstance(model, Crowd):
            items, voters = model.items, np.array(model.positions)[model.voters.codes]
        else:
            items, voters = np.arange(len(model.codes)), np.repeat(model.positions, len(model.codes))
        if model.own_rows is not None:
            held = np.flatnonzero(model.own_rows != ABSENT)
            items = held[np.argsort(model.own_rows[held])][items]
        triples.append((items, voters, np.append(vocabulary.locate(model.spellings), NO_VOTE)[model.codes]))
    items, voters, cast = map(np.concatenate, zip(*triples, strict=True))
    return from_codes(items, voters, cast, n_items, layout)


def _with_scores(
    batch: Predictions, bare: list[Labels], scored: list[Scores], vocabulary: Vocabulary, context: Context
) -> Predictions:
    """`batch` has the votes of the `bare` models, which become rows of 0 and 1."""
    layout, votes, options = batch.layout, batch.votes, context.options
    check_size("The files", "scores (items x models x classes)", votes.size * layout.n_classes, SPLIT_CURE)
    labelled = [at for model in bare for at in model.positions]
    located = [(model, vocabulary.locate(model.spellings)) for model in scored]
    as_stored = all(model.width > 1 and model.score_type in ("probability", "logit") for model in scored)
    dtype = np.result_type(np.float16 if as_stored else np.float64, *{model.stored.dtype for model in scored})
    is_probability, types = np.ones(layout.n_models, bool), ["probability"] * layout.n_models
    for model, classes in located:
        types[model.positions[0]] = model.score_type
        if len(classes) < layout.n_classes and not model.is_ranked:
            fault = f"{model.title} has no scores for {listed(map(str, np.delete(layout.classes, classes)))}"
            if options.task == "multilabel":
                raise InputError(f"{fault}. Add them, or leave those classes out with --ignore.")
            warn(f"{fault}, so it never votes that way.")

    def blocks() -> Iterator[Floats]:
        for rows in row_chunks(len(votes), layout.n_models * layout.n_classes, JOIN_CELLS):
            context.progress("Matching the files", rows.start / len(votes))
            block = np.full((*votes[rows].shape, layout.n_classes), np.nan, dtype)
            cast = votes[rows][:, labelled, None]
            block[:, labelled] = np.where(cast == NO_VOTE, np.nan, cast == np.arange(layout.n_classes))
            for model, classes in located:
                at = model.positions[0]
                is_probability[at] = _fill(block[:, at], model, classes, rows, context)
            if options.task == "multilabel":  # a model may skip single classes
                votes[rows] = np.where(np.isnan(block).all(axis=2), NO_VOTE, block.argmax(axis=2))
            else:
                votes[rows] = from_scores(block, layout.classes, None, is_probability).votes
            yield block

    stored = context.scratch.gather(blocks(), len(votes))
    lone = all(model.width == 1 and classes[-1] == 1 for model, classes in located)
    kind: Kind = "binary" if lone and layout.n_classes == 2 and not bare else "scores"
    layout = replace(layout, kind=kind, is_probability=is_probability, score_types=tuple(types))
    return Predictions(layout, votes, stored)


def _fill(target: Floats, model: Scores, classes: Ints, items: slice, context: Context) -> bool:
    """Write one model's scores into (items, classes), which starts as NaN. True for probabilities."""
    rows = model.own_rows
    held = slice(None) if rows is None else np.flatnonzero(rows[items] != ABSENT)
    given = np.asarray(model.rows(items if rows is None else rows[items][held]), target.dtype)
    scores, is_probability = as_scores(judged(given, context.options), model.score_type, model.title)
    scores = scores.reshape(given.shape)
    if len(classes) > model.width:
        scores = both_classes(scores[:, 0], is_probability)
    if not np.array_equal(classes, np.arange(target.shape[1])):
        # A class that the model lacks gets no probability, or the item's lowest logit.
        lowest = scores.min(axis=1, keepdims=True)
        own, scores = scores, np.repeat(0 * lowest if is_probability else lowest, target.shape[1], axis=1)
        scores[:, classes] = own
    target[held] = scores
    return is_probability

"""Warnings about arrays and frames passed in Python. Files get their own, which can name a line."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from latefusion.arrays import Array
from latefusion.errors import model_title, warn
from latefusion.inputs import labels
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.truth_names import names_truth, plain
from latefusion.no_value import NO_VALUE

FEWEST_VOTES = 20  # with fewer, an odd pattern may be chance
SAMPLE_VOTES = 30_000


def check_axes(data: Any, array: Array) -> None:
    """A list of each model's array has the models on the first axis."""
    listed = isinstance(data, list | tuple) and isinstance(data[0], np.ndarray | pd.Series | pd.DataFrame)
    if listed and array.shape[1] >= max(FEWEST_VOTES, 4 * len(array)):
        warn(
            f"This list is read as {len(array):,} items by {array.shape[1]:,} models. If it holds an array "
            "for each model, pass np.stack(arrays, axis=1); if not, np.stack(arrays)."
        )


def check_columns(batch: Predictions) -> None:
    """Columns that are no model's."""
    classes, names = batch.layout.classes, batch.layout.model_names
    for name in names if names and len(names) > 1 else ():
        if names_truth(name) or plain(name) in ("label", "target"):
            warn(f"Column {name!r} looks like the truth, but is fused as a model. Drop it, or rename it.")
    head = batch.votes[:FEWEST_VOTES]
    if batch.has_scores or ((head == head[:, :1]) & (head != NO_VOTE)).sum(axis=0).min() > len(head) / 4:
        return  # labels often equal the first model's
    sample = batch.votes[:: 1 + batch.votes.size // SAMPLE_VOTES]
    cast = [votes[votes != NO_VOTE] for votes in sample.T]
    used = [np.unique(votes) for votes in cast]
    sizes = np.array([len(own) for own in used])
    # Row numbers overlap numbered classes, but never repeat.
    numbering = np.flatnonzero((sizes == len(sample)) & (sizes > 2 * np.median(sizes) + 2)).tolist()
    for model in numbering + outsiders([set(own.tolist()) for own in used]):
        is_rule = len(used[model]) == 1 and len(cast[model]) < len(sample)  # it names one class, or abstains
        if len(cast[model]) >= FEWEST_VOTES and not is_rule:
            warn(
                f"{model_title(model, names)} has labels ({labels.preview(classes[used[model]], 3)}) unlike "
                "the other models'. Spell them alike. If they are ids, drop the column."
            )
            return


def outsiders(label_sets: Sequence[set[Any]]) -> list[int]:
    """The models that no chain of shared labels joins to the largest group of models."""
    nodes: dict[Any, int] = {}
    voters = [model for model, own in enumerate(label_sets) if own]
    starts = [model for model in voters for _ in label_sets[model]]
    ends = [nodes.setdefault(label, len(label_sets) + len(nodes)) for own in label_sets for label in own]
    size = len(label_sets) + len(nodes)
    graph = sparse.coo_array((np.ones(len(ends)), (starts, ends)), shape=(size, size))
    groups = csgraph.connected_components(graph, directed=False)[1]
    largest = np.bincount(groups[voters], minlength=1).argmax()
    return [model for model in voters if groups[model] != largest]


def no_vote_marks(names: Collection[str]) -> set[str]:
    """The classes that are spelt as a missing value often is."""
    marks = {name for name in names if name.strip().lower() in ("", "abstain", *NO_VALUE)}
    # One negative class among others that count upwards. -1, 0 and 1 alone may well be three grades.
    negative = {name for name in names if name[:1] == "-" and re.fullmatch(r"-[0-9]+(\.0)?", name)}
    if len(negative) == 1 < len(names) - 1 and {name.removesuffix(".0") for name in names} != {
        "-1",
        "0",
        "1",
    }:
        marks |= negative
    return marks


def check_spellings(classes: Array) -> None:
    marks = no_vote_marks(list(map(str, classes.tolist())))
    for label in classes.tolist() if marks else ():
        if str(label) in marks:
            warn(f"{label!r} is read as a class. If it stands for no vote, pass missing={label!r}.")
    check_twins(classes, "classes", "Spell them alike, or confirm it by naming every class with classes=.")


def check_twins(names: Array, what: str, cure: str = "If they are one, spell them alike.") -> None:
    """Names that differ only by case, type or the spaces around them."""
    first: dict[str, Any] = {}
    for name in names.tolist() if names.dtype.kind in "OU" else ():
        if first.setdefault(str(name).strip().casefold(), name) is not name:
            warn(f"{first[str(name).strip().casefold()]!r} and {name!r} are read as two {what}. {cure}")
            return

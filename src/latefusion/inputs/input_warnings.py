"""Warnings for predictions that can be fused, but were probably not meant as they are read."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from latefusion.arrays import Array
from latefusion.errors import FusionWarning, model_title
from latefusion.inputs import labels
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.truth_names import names_truth

FEWEST_VOTES = 20  # with fewer, an odd pattern may be chance
SAMPLE_VOTES = 30_000


def check_axes(data: Any, array: Array) -> None:
    """A list of each model's array has the models on the first axis."""
    listed = isinstance(data, list | tuple) and isinstance(data[0], np.ndarray | pd.Series | pd.DataFrame)
    if listed and array.shape[1] >= max(FEWEST_VOTES, 4 * len(array)):
        _warn(
            f"This list is read as {len(array):,} items by {array.shape[1]:,} models. If it holds an array "
            "for each model, pass np.stack(arrays, axis=1); if not, np.stack(arrays)."
        )


def check_labels(batch: Predictions) -> None:
    """Labels spelt in two ways, and columns that are no model's."""
    classes, names = batch.layout.classes, batch.layout.model_names
    if classes.dtype.kind in "OU":
        _check_spellings(classes.tolist())
    for name in filter(names_truth, names or ()):
        _warn(f"Column {name!r} looks like the truth, but is fused as a model. Drop it, or rename it.")
    sample = batch.votes[:: 1 + batch.votes.size // SAMPLE_VOTES]
    cast = [votes[votes != NO_VOTE] for votes in sample.T]
    used = [np.unique(votes) for votes in cast]
    for model in outsiders([set(own.tolist()) for own in used]):
        if len(cast[model]) >= FEWEST_VOTES:
            _warn(
                f"{model_title(model, names)} has labels ({labels.preview(classes[used[model]], 3)}) unlike "
                "the other models'. Spell them alike. If they are ids, drop the column, or pivot a long "
                "table to a column for each model."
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


def check_threshold(batch: Predictions) -> None:
    """One score is a margin unless it lies between 0 and 1, so per cents would all vote alike."""
    if batch.layout.kind != "binary":
        return
    for model in np.flatnonzero(~batch.layout.is_probability).tolist():
        votes = batch.votes[:, model][batch.votes[:, model] != NO_VOTE]
        if len(votes) >= FEWEST_VOTES and votes.min() == votes.max():
            _warn(
                f"{model_title(model, batch.layout.model_names)} always votes for the same class: its scores "
                "leave the range 0 to 1, so they are read as margins, and all have one sign. Turn per cents "
                "or logarithms into probabilities, or subtract the model's threshold."
            )


def _check_spellings(classes: list[Any]) -> None:
    first: dict[str, Any] = {}
    for label in classes:
        text = str(label).strip().casefold()
        if not text:
            _warn(f"{label!r} is read as a class. If it stands for no vote, pass missing={label!r}.")
        elif first.setdefault(text, label) is not label:
            _warn(
                f"{first[text]!r} and {label!r} are read as two classes. Spell them alike, or confirm it by "
                "naming every class with classes=."
            )
            return


def _warn(message: str) -> None:
    warnings.warn(message, FusionWarning, stacklevel=5)

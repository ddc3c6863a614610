"""Choosing a method for files, and fitting it."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.methods.table import Method

SET_BY_FLAGS = ("classes", "missing", "task")


def obstacle(method: Method, batch: Predictions | None = None) -> str | None:
    """Why the method cannot run on these files, if the table of methods tells."""
    if method.needs_graphs:
        return "needs each view's features, which only the Python interface takes"
    if batch is not None and method.needs_scores and not batch.has_scores:
        return "needs scores, but the files hold only labels"
    return None


def parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is a number, true, false, none, JSON or a list such as 1,2, and else text."""
    options = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not name:
            raise InputError(f"--option takes NAME=VALUE, such as max_iter=500, not {pair!r}.")
        if name in SET_BY_FLAGS:
            raise InputError(f"Pass --{name}, not --option {name}.")
        options[name.replace("-", "_")] = _value(text)
    return options


def labelled_rows(truth: Array) -> Bools:
    """The items whose true label is known; with several labels an item, known for every class."""
    return (truth != NO_VOTE).reshape(len(truth), -1).all(axis=1)


def true_labels(batch: Predictions, truth: Array, hidden: Ints | None = None) -> Array:
    """`Truth.codes` as a fit's `y`, for all the items. A class that no model has is unknown to it."""
    truth = truth.copy()
    if hidden is not None:
        truth[hidden] = NO_VOTE
    if truth.ndim == 2:
        return np.where(truth == NO_VOTE, np.nan, truth)
    return np.array([*batch.layout.classes, None], object)[np.minimum(truth, batch.n_classes)]


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    for read in (lambda text: words[text.lower()], int, float, json.loads, _numbers):
        try:
            return read(text)
        except (KeyError, ValueError):
            continue
    return text


def _numbers(text: str) -> list[float]:
    return [int(part) if part.strip().isdecimal() else float(part) for part in text.split(",")]

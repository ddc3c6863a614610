"""Fitting a method to what was read, and asking it about items: all at once, or out of fold."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from latefusion.arrays import Array, Bools, Ints
from latefusion.errors import InputError
from latefusion.folds import draw_folds
from latefusion.inputs.predictions import NO_VOTE, Predictions, row_chunks
from latefusion.io.reading import Truth
from latefusion.methods.table import Method

FOLDS = 5
MANY_LABELS = 2_000  # from which, within a fold, two halves are enough to choose from a grid

Columns = dict[str, Array]  # a row for each item


def obstacle(method: Method, batch: Predictions | None = None) -> str | None:
    """Why the method cannot run on these files, if the table of methods tells."""
    if method.needs_graphs:
        return "needs each view's features, which only the Python interface takes"
    if batch is not None and method.needs_scores and not batch.has_scores:
        return "needs scores, but the files hold only labels"
    return None


def labelled_rows(codes: Array) -> Bools:
    """The items whose true label is known; with several labels an item, known for every class."""
    return (codes != NO_VOTE).reshape(len(codes), -1).all(axis=1)


def fit(model: Any, batch: Predictions, truth: Truth, folds: Ints | None = None) -> Any:
    """Fit on all the items, with the true labels that there are. A class that no model has is unknown."""
    if truth.codes.ndim == 2:
        y = np.where(truth.codes == NO_VOTE, np.nan, truth.codes)
    else:
        y = np.array([*batch.layout.classes, None], object)[np.minimum(truth.codes, batch.n_classes)]
    return model.fit(batch, y, groups=truth.groups, folds=folds)


def ask(model: Any, batch: Predictions, wanted: Collection[str]) -> Columns:
    """The fitted model's "label" with its "confidence", its "probabilities", and its "runner_up".

    Labels are class positions, or with several an item, rows of 0 and 1. Where nobody voted they are
    NO_VOTE, and the numbers are NaN.
    """
    found: Columns = {}
    if "probabilities" in wanted:
        found["probabilities"] = model.predict_proba(batch)
    if "label" in wanted and getattr(model, "task", None) == "multilabel":
        found["label"] = (model.predict(batch) == 1).astype(np.intp)
    elif "label" in wanted:
        labels, found["confidence"] = model.predict_with_confidence(batch)
        position = {name: at for at, name in enumerate(batch.layout.classes.tolist())}
        found["label"] = np.fromiter((position.get(name, NO_VOTE) for name in labels), np.intp, len(labels))
    if "runner_up" in wanted:
        found |= _runners_up(model, batch, found["label"])
        # A label that the fit never saw has no column among the probabilities, but takes its share.
        found["runner_up_confidence"] = np.minimum(found["runner_up_confidence"], 1 - found["confidence"])
    unvoted = batch.item_votes() == 0
    for column in found.values():
        column[unvoted] = np.nan if column.dtype.kind == "f" else NO_VOTE
    return found


def ask_out_of_fold(
    model: Any, batch: Predictions, truth: Truth, wanted: Collection[str], *, stratified: bool = True
) -> tuple[Ints, Columns]:
    """The items with any true label, and what copies of `model` say that saw no label of the item's group.

    Stratified folds give steadier scores, but an item's own label then sways which labels its fit sees.
    """
    items = np.flatnonzero((truth.codes != NO_VOTE).reshape(len(batch), -1).any(axis=1))
    kinds = np.unique(truth.codes[items], axis=0, return_inverse=True)[1].ravel()
    groups = None if truth.groups is None else truth.groups[items]
    folds = draw_folds(kinds * stratified, FOLDS, np.random.default_rng(0), groups)
    if (n_folds := int(folds.max()) + 1) < 2:
        unit = "items" if groups is None else f"groups of the column {truth.grouped_by!r}"
        raise InputError(f"needs true labels of at least two {unit}.")
    parts = []
    for fold in range(n_folds):
        held_out, codes, halves = items[folds == fold], truth.codes.copy(), np.zeros(len(batch), np.intp)
        codes[held_out] = NO_VOTE
        halves[items] = (folds - fold) % n_folds % 2
        inner = halves if len(items) >= MANY_LABELS else None
        fitted = fit(deepcopy(model), batch, replace(truth, codes=codes), inner)
        parts.append(ask(fitted, batch[held_out], wanted))
    places = np.argsort(np.argsort(folds, kind="stable"))
    return items, {name: np.concatenate([part[name] for part in parts])[places] for name in parts[0]}


def _runners_up(model: Any, batch: Predictions, labels: Ints) -> Columns:
    """The likeliest class beside the label, if it has any chance. No (n, C) array is held."""
    second, chance = np.empty(len(batch), np.intp), np.empty(len(batch))
    for rows in row_chunks(len(batch), batch.n_classes) if model.labels_new_items else [slice(None)]:
        others = model.predict_proba(batch[rows])
        others[labels[rows, None] == np.arange(others.shape[1])] = 0
        second[rows], chance[rows] = others.argmax(axis=1), others.max(axis=1)
    return {"runner_up": np.where(chance > 0, second, NO_VOTE), "runner_up_confidence": chance}

"""Several labels an item: each class is a yes-or-no problem of its own."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels
from latefusion.inputs.containers import as_array, check_classes, unpack
from latefusion.inputs.matching import conformed
from latefusion.inputs.parsing import check_items_come_first, fitted_types, scores_by_class
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import from_binary, typed
from latefusion.inputs.truth import in_item_order, per_item
from latefusion.methods.auto import Auto
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.tasks.task_model import TaskModel

NO_AND_YES = np.array([0, 1])
LEAST_SAY = 0.2  # of an even share, for `auto` to trust a model


class Multilabel(TaskModel):
    """Scores (n, m, C) are each class's probability, its logit, or 0 and 1. `y` is (n, C), NaN if unknown."""

    task = "multilabel"

    def fit(self, predictions: Any, y: Any = None, **fit_options: Any) -> Self:
        self.method.check_options()
        batch = self._read(predictions)
        truth = _truth_matrix(y, batch) if self.needs_truth and y is not None else None
        parts = self._unfitted_parts(batch.layout)
        for name in fit_options.keys() & {"groups", "folds"}:
            fit_options[name] = per_item(fit_options[name], batch, name)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for column, (part, problem) in enumerate(zip(parts, _problems(batch), strict=True)):
                known = None if truth is None else truth[:, column]
                if not problem.present.any() or (known is not None and np.isnan(known).all()):
                    lacking = "true labels" if problem.present.any() else "scores"
                    name = labels.preview(batch.layout.classes[column : column + 1])
                    raise InputError(f"Class {name} has no {lacking}. Give it some, or leave the class out.")
                part.fit(problem, known, **fit_options)
        if messages := list(dict.fromkeys(str(warning.message) for warning in caught)):
            more = f" ({len(messages) - 1} more such warnings are not shown.)" if len(messages) > 1 else ""
            warn(f"In at least one class's yes-or-no problem: {messages[0]}{more}")
        self.layout_, self.parts_ = batch.layout, parts
        return self

    def predict_proba(self, predictions: Any) -> Floats:
        """(n, C): the probability of each class, whatever the other classes."""
        problems = _problems(self._read_new(predictions))
        pairs = zip(self.parts_, problems, strict=True)
        return np.column_stack([part.predict_proba(problem)[:, 1] for part, problem in pairs])

    def predict(self, predictions: Any) -> Array:
        """(n, C): 1 where a class is more likely than not, else 0. An item without a vote gets `missing`."""
        batch = self._read_new(predictions)
        flags = (self.predict_proba(batch) > 0.5 + 1e-9).astype(np.intp)
        return labels.with_blanks(flags, batch.item_votes() == 0, self.method.missing)

    def fit_predict(self, predictions: Any, y: Any = None, **fit_options: Any) -> Array:
        return self.fit(predictions, y, **fit_options).predict(predictions)

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        if type(self.method) is Auto:
            return [TagAuto(**self._copy_of_method().get_params()) for _ in layout.classes]
        parts = [self._copy_of_method() for _ in layout.classes]
        for part in parts:
            part._counts_votes = False  # a class needs more than an even chance, so 0.5 is a vote against it
        return parts

    def _read_new(self, predictions: Any) -> Predictions:
        self._check_fitted()
        return conformed(self._read(predictions, self.layout_), self.layout_)

    def _read(self, predictions: Any, fitted: Layout | None = None) -> Predictions:
        if isinstance(predictions, Predictions) and predictions.has_scores:
            return predictions
        found = None if isinstance(predictions, Predictions) else unpack(predictions, fitted)
        if found is None or found.array.ndim != 3 or not len(found.array):
            raise InputError(
                "The multilabel task takes scores (items, models, classes): each class's probability or "
                "logit, or 0 and 1. Stack the models' arrays with np.stack(arrays, axis=1)."
            )
        marks = (*(fitted.missing if fitted else ()), *labels.marks_of(self.method.missing))
        classes, names = fitted.classes if fitted else self.method.classes, found.model_names
        if classes is None:
            check_items_come_first(found)
        scores, named = scores_by_class(found, None if classes is None else check_classes(classes), marks)
        n_items, n_models, n_classes = scores.shape
        if named is not None and len(named) != n_classes:
            raise InputError(f"There are {len(named)} classes, but these scores have {n_classes} columns.")
        cells = scores.swapaxes(1, 2).reshape(-1, n_models).astype(np.float64)  # each is a binary score
        score_type = self.method.score_type
        types = fitted_types(cells, names, fitted, score_type) if fitted else [score_type] * n_models
        cells, score_types, is_probability = typed(cells, names, types, ask=True)
        scores = cells.reshape(n_items, n_classes, n_models).swapaxes(1, 2)
        named = np.arange(n_classes) if named is None else named
        votes = np.where(np.isnan(scores).all(axis=2), NO_VOTE, 0).astype(np.int8)
        layout = Layout("scores", named, is_probability, names, score_types, marks)
        return Predictions(layout, votes, scores, items=found.items, frame_index=found.frame_index)


def _problems(batch: Predictions) -> Iterator[Predictions]:
    assert batch.raw_scores is not None
    for column in range(batch.n_classes):
        scores = np.where(batch.present, batch.raw_scores[:, :, column], np.nan)
        yield from_binary(scores, NO_AND_YES, batch.layout.model_names, batch.layout.is_probability)


def _truth_matrix(y: Any, batch: Predictions) -> Floats:
    classes = batch.layout.classes.astype(str).tolist()
    if isinstance(y, pd.DataFrame) and sorted(y.columns.astype(str)) == sorted(classes):
        y = y.rename(columns=str)[classes]
    truth = as_array(in_item_order(y, batch))
    known = ~pd.isna(truth)
    if truth.shape != (len(batch), batch.n_classes) or not np.isin(truth[known], NO_AND_YES).all():
        raise InputError(
            f"y must hold 0, 1 or NaN for each of {len(batch)} items and {batch.n_classes} classes; its "
            f"shape is {truth.shape}."
        )
    return np.where(known, truth, np.nan).astype(np.float64)


class TagAuto(Auto):
    """`auto` on one class, averaged with the mean and the vote of the models that it trusts.

    A rare class has few items to learn from, and models score it low, so `auto` alone misses too many.
    """

    trusted_: Bools

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        super()._fit(batch, truth)
        consensus, present = super()._fuse(batch)[:, 1], batch.present
        typical = consensus @ present / np.maximum(present.sum(axis=0), 1)
        is_upright = ((consensus[:, None] - typical) * batch.probabilities()[:, :, 1]).sum(axis=0) > 0
        self.trusted_ = is_upright & (self.weights_ > LEAST_SAY / batch.n_models)

    def _fuse(self, chunk: Predictions) -> Floats:
        fused = super()._fuse(chunk)
        voters = chunk.present & self.trusted_
        chances = chunk.probabilities() + (chunk.votes[..., None] == np.arange(2))
        counts = voters.sum(axis=1, keepdims=True)
        plain = np.einsum("nm,nmc->nc", voters, chances) / np.maximum(counts, 1)
        return np.where(counts > 0, (fused + plain) / 3, fused)

"""Several labels an item: each class is a yes-or-no problem of its own."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels
from latefusion.inputs.containers import unpack
from latefusion.inputs.matching import conformed
from latefusion.inputs.misreadings.check import check_reading
from latefusion.inputs.parsing import scores_by_class
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.scores import are_probabilities, binary_scores, from_binary
from latefusion.inputs.truth import in_item_order, per_item
from latefusion.methods.auto import Auto
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.tasks.tags import TagAuto
from latefusion.methods.tasks.task_model import TaskModel

NO_AND_YES = np.array([0, 1])


class Multilabel(TaskModel):
    """Scores (n, m, C) are each class's probability, its logit, or 0 and 1. `y` is (n, C), NaN if unknown."""

    task = "multilabel"

    def fit(self, predictions: Any, y: Any = None, **fit_options: Any) -> Self:
        self.method.check_options()
        batch = self._read(predictions, self.method.classes)
        if batch is not predictions:
            check_reading(batch, multilabel=True)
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
        check_is_fitted(self)
        batch = conformed(self._read(predictions, self.classes_), self.layout_)
        if unvoted := int((~batch.present.any(axis=1)).sum()):
            warn(f"{unvoted:,} of {len(batch):,} items have no vote at all, so their labels are guesses.")
        pairs = zip(self.parts_, _problems(batch), strict=True)
        return np.column_stack([part.predict_proba(problem)[:, 1] for part, problem in pairs])

    def predict(self, predictions: Any) -> Ints:
        """(n, C): 1 where a class is more likely than not, else 0."""
        return (self.predict_proba(predictions) > 0.5 + 1e-9).astype(np.intp)

    def fit_predict(self, predictions: Any, y: Any = None, **fit_options: Any) -> Ints:
        return self.fit(predictions, y, **fit_options).predict(predictions)

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        if type(self.method) is Auto:
            return [TagAuto(tol=self.method.tol, max_iter=self.method.max_iter) for _ in layout.classes]
        return [self._copy_of_method() for _ in layout.classes]

    def _read(self, predictions: Any, classes: Any) -> Predictions:
        if isinstance(predictions, Predictions) and predictions.has_scores:
            return predictions
        found = None if isinstance(predictions, Predictions) else unpack(predictions)
        if found is None or found.array.ndim != 3 or not len(found.array):
            raise InputError(
                "The multilabel task takes scores (items, models, classes): each class's probability or "
                "logit, or 0 and 1. Stack the models' arrays with np.stack(arrays, axis=1)."
            )
        array, named = scores_by_class(
            found, None if classes is None else labels.check_classes(classes, None)
        )
        scores = binary_scores(array, self.method.missing)
        n_models, n_classes = scores.shape[1:]
        if named is not None and len(named) != n_classes:
            raise InputError(f"There are {len(named)} classes, but these scores have {n_classes} columns.")
        is_probability = are_probabilities(scores.swapaxes(1, 2).reshape(-1, n_models))
        named = np.arange(n_classes) if named is None else named
        votes = np.where(np.isnan(scores).all(axis=2), NO_VOTE, 0).astype(np.int8)
        layout = Layout("scores", named, is_probability, found.model_names)
        return Predictions(layout, votes, scores, items=found.items)


def _problems(batch: Predictions) -> Iterator[Predictions]:
    assert batch.raw_scores is not None
    for column in range(batch.n_classes):
        scores = np.where(batch.present, batch.raw_scores[:, :, column], np.nan).astype(np.float64)
        problem = from_binary(scores, NO_AND_YES, batch.layout.model_names, batch.layout.is_probability)
        # An even chance is a score like any other here, and not a missing vote.
        yield replace(problem, votes=np.where(np.isnan(scores), NO_VOTE, problem.votes == 1).astype(np.int8))


def _truth_matrix(y: Any, batch: Predictions) -> Floats:
    classes = batch.layout.classes.astype(str).tolist()
    if isinstance(y, pd.DataFrame) and sorted(y.columns.astype(str)) == sorted(classes):
        y = y.rename(columns=str)[classes]
    truth = labels.as_label_array(in_item_order(y, batch))
    known = ~pd.isna(truth)
    if truth.shape != (len(batch), batch.n_classes) or not np.isin(truth[known], NO_AND_YES).all():
        raise InputError(
            f"y must hold 0, 1 or NaN for each of {len(batch)} items and {batch.n_classes} classes; its "
            f"shape is {truth.shape}."
        )
    return np.where(known, truth, np.nan).astype(np.float64)

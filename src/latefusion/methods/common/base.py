"""What every estimator shares: reading input, deciding labels, and saving."""

import os
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import FusionWarning, InputError
from latefusion.inputs import input_warnings, labels
from latefusion.inputs.parsing import parse, parse_like, parse_truth, with_classes
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, row_chunks
from latefusion.methods.common import model_files
from latefusion.methods.common.decision import best_classes, uphold_unanimity
from latefusion.methods.common.score_rows import shares
from latefusion.methods.table import method_of


class FusionMethod(BaseEstimator):
    """A subclass stores its options, and writes `_fit` and `_fuse`.

    `predictions` is labels (n, m) of any type, scores (n, m, C), or one positive-class score per
    binary model (n, m). None, NaN, an all-NaN or constant score row and the value `missing` are
    missing votes. `classes` names the score columns. No method overturns a unanimous vote, and a tie
    goes to the class with most votes in the fit, then to the first in `classes_`.

    Learned state ends in `_`, and is what `save` writes: arrays, numbers, text and lists of them.
    """

    layout_: Layout
    class_votes_: Ints

    def __init__(self, *, classes: Any = None, missing: Any = None) -> None:
        self.classes = classes
        self.missing = missing

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        """Learn from `batch`. `truth` holds class positions if the table says that the method needs them."""

    def _fuse(self, chunk: Predictions) -> Floats:
        """A new (n, C) array of fused scores, each row depending on its own item alone."""
        raise NotImplementedError

    def _to_probabilities(self, fused: Floats) -> Floats:
        """Fused scores as rows that sum to one, in the same order."""
        return shares(fused)

    @property
    def classes_(self) -> Array:
        """The classes, in the order of the columns of `transform` and `predict_proba`."""
        self._check_fitted()
        return self.layout_.classes

    def fit(self, predictions: Any, y: Any = None) -> Self:
        """Learn how to fuse. Only supervised methods read `y`, where None or NaN is an unlabelled item."""
        batch, truth = self._begin_fit(predictions, y)
        input_warnings.check_threshold(batch)
        self._fit(batch, truth)
        return self

    def predict(self, predictions: Any) -> Array:
        """Fused labels (n,), in the caller's own label type."""
        return self._decide(predictions, confident=False)[0]

    def transform(self, predictions: Any) -> Floats:
        """Fused scores (n, C)."""
        return self._collect(predictions, as_probabilities=False)

    def predict_proba(self, predictions: Any) -> Floats:
        """Fused scores as probabilities (n, C)."""
        return self._collect(predictions, as_probabilities=True)

    def fit_predict(self, predictions: Any, y: Any = None, **fit_options: Any) -> Array:
        batch = self._fit_on(predictions, y, fit_options)
        return self.predict(batch)

    def fit_transform(self, predictions: Any, y: Any = None, **fit_options: Any) -> Floats:
        batch = self._fit_on(predictions, y, fit_options)
        return self.transform(batch)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as arrays with a format version. `latefusion.load` reads it."""
        self._check_fitted()
        state = {name: value for name, value in vars(self).items() if name.endswith("_")}
        model_files.write_model(path, method_of(self).name, self.get_params(), state)

    def _fit_on(self, predictions: Any, y: Any, fit_options: dict[str, Any]) -> Predictions:
        batch = parse(predictions, classes=self.classes, missing=self.missing)
        self.fit(batch, y, **fit_options)
        return batch

    def _begin_fit(self, predictions: Any, y: Any) -> tuple[Predictions, Ints | None]:
        method = method_of(self)
        batch = parse(predictions, classes=self.classes, missing=self.missing)
        if method.needs_scores and not batch.has_scores:
            raise InputError(
                f"{method.name} needs scores, but these are bare labels. Pass scores (items, models, "
                "classes), or use a method that takes labels, such as auto or vote."
            )
        truth = None
        if method.needs_truth:
            if y is None:
                raise InputError(f"{method.name} learns from true labels: call fit(predictions, y).")
            batch, truth = parse_truth(y, batch, missing=self.missing, fixed_classes=self.classes is not None)
        class_votes = batch.class_votes()
        if not class_votes.any():
            raise InputError("Every vote is missing, so there is nothing to fuse.")
        self.layout_, self.class_votes_ = batch.layout, class_votes
        return batch, truth

    def _check_fitted(self) -> None:
        if not hasattr(self, "layout_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _read(self, predictions: Any) -> tuple[Predictions, Predictions]:
        """New items over the fitted classes, and the same items with any labels that the fit never saw."""
        self._check_fitted()
        whole = parse_like(predictions, self.layout_, missing=self.missing)
        if whole.n_classes == self.layout_.n_classes:
            return whole, whole
        unseen = whole.layout.classes[self.layout_.n_classes :]
        warnings.warn(
            f"The fit never saw {labels.preview(unseen)}. Such a label is predicted only where it wins a "
            "plain vote, and has no score column. Name every class with classes= at the fit.",
            FusionWarning,
            stacklevel=4,
        )
        return with_classes(whole, self.classes_), whole

    def _fused_chunks(self, batch: Predictions) -> Iterator[tuple[slice, Predictions, Floats]]:
        for rows, chunk in batch.chunks():
            yield rows, chunk, self._fuse(chunk)

    def _collect(self, predictions: Any, *, as_probabilities: bool) -> Floats:
        batch, _ = self._read(predictions)
        result = np.empty((len(batch), batch.n_classes))
        for rows, chunk, fused in self._fused_chunks(batch):
            fused = uphold_unanimity(fused, chunk.unanimous())
            result[rows] = self._to_probabilities(fused) if as_probabilities else fused
        return result

    def _choices(self, batch: Predictions, *, confident: bool) -> Iterator[tuple[slice, Ints, Floats | None]]:
        """Runs of items with their classes' positions, and if `confident` their probabilities."""
        if confident or not method_of(self).labels_new_items:
            for rows, chunk, fused in self._fused_chunks(batch):
                unanimous = chunk.unanimous()
                best = np.where(unanimous == NO_VOTE, best_classes(fused, self.class_votes_), unanimous)
                upheld = self._to_probabilities(uphold_unanimity(fused, unanimous)) if confident else None
                yield rows, best, upheld
            return
        # Good models agree on most items, and those need no fusing.
        for rows in row_chunks(len(batch), batch.n_models):
            run = batch[rows]
            best = run.unanimous().astype(np.intp)
            contested = np.flatnonzero(best == NO_VOTE)
            for part in row_chunks(len(contested), batch.n_models * batch.n_classes):
                items = contested[part]
                best[items] = best_classes(self._fuse(run[items]), self.class_votes_)
            yield rows, best, None

    def _decide(self, predictions: Any, *, confident: bool = True) -> tuple[Array, Floats]:
        """Labels, and if `confident` each one's probability, without ever holding an (n, C) array."""
        batch, whole = self._read(predictions)
        chosen = np.empty(len(batch), whole.layout.classes.dtype)
        confidence = np.empty(len(batch) if confident else 0)
        unvoted = 0
        for rows, best, probabilities in self._choices(batch, confident=confident):
            if probabilities is not None:
                confidence[rows] = probabilities[np.arange(len(best)), best]
            if whole is not batch:
                for part, chunk in whole[rows].chunks():
                    tally = chunk.tally()
                    newcomer = tally.argmax(axis=1) >= batch.n_classes
                    best[part][newcomer] = tally[newcomer].argmax(axis=1)
                    if confident:
                        confidence[rows][part][newcomer] = shares(tally[newcomer].astype(float)).max(axis=1)
            chosen[rows] = whole.layout.classes[best]
            silent = whole.votes[rows][whole.votes[rows, 0] == NO_VOTE]
            unvoted += int((silent == NO_VOTE).all(axis=1).sum())
        if unvoted:
            warnings.warn(
                f"{unvoted:,} of {len(batch):,} items have no vote at all, so their labels are guesses.",
                FusionWarning,
                stacklevel=3,
            )
        return chosen, confidence

"""Grades: nearer grades are nearer answers."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from latefusion.arrays import Array, Floats
from latefusion.errors import InputError, model_title, warn
from latefusion.inputs import labels
from latefusion.inputs.containers import unpack
from latefusion.inputs.input_warnings import FEWEST_VOTES, check_spellings
from latefusion.inputs.matching import with_classes
from latefusion.inputs.misreadings.check import USUAL_AMONG_GRADES, check_reading
from latefusion.inputs.parsing import from_labels, parse, parse_like
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.truth import parse_truth
from latefusion.methods.auto import Auto
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.mean import Mean
from latefusion.methods.stacking import Stacking
from latefusion.methods.tasks.judges import CorrectedJudges, Judges, as_grade_numbers, grade_values
from latefusion.methods.tasks.task_model import TaskModel

MOST_GRADES = 1001
ON_BARE_GRADES: dict[type, type[FusionMethod]] = {Auto: Judges, Stacking: CorrectedJudges}


class Ordinal(TaskModel):
    """Grades (n, m), or scores (n, m, C) for each grade. `classes_` is in the grades' order.

    The answer is the median of the fused probabilities, which has the least expected absolute error. For
    `mean` it is the grade nearest to their mean.
    """

    task = "ordinal"

    def fit(self, predictions: Any, y: Any = None, **graphs: Any) -> Self:
        self.method.check_options()
        classes, missing = self.method.classes, self.method.missing
        batch = parse(
            self._unguessed(predictions), classes=classes, missing=missing, answered=USUAL_AMONG_GRADES
        )
        # The reader of files has put its grades in order already.
        is_ordered = batch is predictions and batch.items is None
        if not isinstance(predictions, Predictions) and not batch.has_scores and classes is None:
            check_reading(batch, answered=USUAL_AMONG_GRADES)
            check_spellings(batch.layout.classes)
        truth = None
        if self.needs_truth and y is not None:
            fixed = batch.has_scores or classes is not None or as_grade_numbers(batch.layout.classes) is None
            widened, codes = parse_truth(y, batch, missing=missing, fixed_classes=fixed)
            is_ordered, batch = is_ordered and widened is batch, widened
            truth = np.where(codes == NO_VOTE, None, batch.layout.classes.astype(object)[codes])  # type: ignore[call-overload]
        if classes is None and not is_ordered:
            batch = _in_grade_order(batch)
        if batch.n_classes > MOST_GRADES:
            raise InputError(
                f"There are {batch.n_classes:,} grades, and the limit is {MOST_GRADES:,}. Round them."
            )
        if classes is None and not batch.has_scores:
            _check_one_scale(batch)
        (part,) = self._unfitted_parts(batch.layout)
        self.parts_, self.layout_ = [part.fit(batch, truth, **graphs)], batch.layout
        return self

    def predict_proba(self, predictions: Any) -> Floats:
        """(n, C): each grade's probability."""
        batch = self._read(predictions)
        return self.parts_[0].predict_proba(batch)

    def predict_with_confidence(self, predictions: Any) -> tuple[Array, Floats]:
        """Fused grades (n,), and each one's probability of being exactly right."""
        batch = self._read(predictions)
        chances, values = self.parts_[0].predict_proba(batch), grade_values(self.classes_)
        gaps = np.abs(values[:, None] - values) / max(np.ptp(values), 1e-12)
        # Between two medians, the one nearer to the mean wins, and then the lower.
        loss = gaps**2 if isinstance(self.method, Mean) else gaps + 1e-5 * gaps**2
        best = (chances @ loss).round(12).argmin(axis=1)
        if not (batch.has_scores or self.needs_truth):
            agreed = batch.unanimous()
            best = np.where(agreed == NO_VOTE, best, agreed)
        if unvoted := int((batch.item_votes() == 0).sum()):
            warn(f"{unvoted:,} of {len(batch):,} items have no vote at all, so their labels are guesses.")
        return self.classes_[best], chances[np.arange(len(best)), best]

    def predict(self, predictions: Any) -> Array:
        return self.predict_with_confidence(predictions)[0]

    def fit_predict(self, predictions: Any, y: Any = None, **graphs: Any) -> Array:
        return self.fit(predictions, y, **graphs).predict(predictions)

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        special = ON_BARE_GRADES.get(type(self.method)) if layout.kind == "labels" else None
        return [special() if special else self._copy_of_method()]

    def _unguessed(self, predictions: Any) -> Any:
        """Numbers in an (n, m) array are grades here, even with fractions, and never binary scores."""
        if isinstance(predictions, Predictions):
            return predictions
        array, names, _, items = unpack(predictions)
        if array.ndim != 2 or not len(array):
            return predictions
        return replace(from_labels(array, names, self.method.missing), items=items)

    def _read(self, predictions: Any) -> Predictions:
        check_is_fitted(self)
        batch = parse_like(self._unguessed(predictions), self.layout_, missing=self.method.missing)
        if len(unseen := batch.layout.classes[self.layout_.n_classes :]):
            raise InputError(
                f"The fit never saw the grades {labels.preview(unseen)}. Fit again, and name the whole scale "
                "with classes= or --classes."
            )
        return batch


def _check_one_scale(batch: Predictions) -> None:
    """A code such as 99, or one judge's marks out of 100, would drag every answer along."""
    grades = batch.layout.classes
    values, cast = grade_values(grades), batch.class_votes()
    if cast.sum() < FEWEST_VOTES or len(values) < 3:
        return
    gaps, span = np.diff(values), np.ptp(values)
    for end in (0, -1):
        # Over twice as far from its neighbour as the rest of the scale is long.
        if len(values) > 3 and gaps[end] > 2 * (span - gaps[end]):
            warn(
                f"The grade {labels.preview(grades[[end]])} lies far from all the others. If it stands for "
                "no vote, name it with missing= or --missing."
            )
            return
    _, model, voted = batch[:: 1 + int(cast.sum()) // 100_000].cast_votes()
    judges = (
        pd.Series(values[voted]).groupby(model).agg(["min", "max", "size"]).query(f"size >= {FEWEST_VOTES}")
    )
    if len(judges) >= 3:
        low, high = judges["min"].median(), judges["max"].median()
        apart = judges[judges["max"] - judges["min"] > 2 * (high - low)]
        if len(apart) and high - low >= 3 * gaps.min():
            warn(
                f"{model_title(int(apart.index[0]), batch.layout.model_names)} grades from "
                f"{apart['min'].iloc[0]:g} to {apart['max'].iloc[0]:g}, and most others from {low:g} to "
                f"{high:g}. If it has a scale of its own, convert its grades. If not, leave it out."
            )


def _in_grade_order(batch: Predictions) -> Predictions:
    classes = batch.layout.classes
    values = as_grade_numbers(classes)
    if values is None:
        raise InputError(
            f"The grades {labels.preview(classes)} are not numbers, so their order is unknown. Name them "
            "from lowest to highest with classes=."
        )
    if len(np.unique(values)) < len(values):
        raise InputError(
            f"Among {labels.preview(classes, 12)}, one grade is spelt in two ways. Spell it alike."
        )
    order = np.argsort(values)
    if not batch.has_scores:
        return with_classes(batch, classes[order])
    if (np.diff(order) < 0).any():
        raise InputError("The score columns are not in the grades' order. Name them in order with classes=.")
    return batch

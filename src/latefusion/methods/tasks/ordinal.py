"""Grades: nearer grades are nearer answers."""

from typing import Any, Self

import numpy as np

from latefusion.arrays import Array, Floats
from latefusion.errors import InputError
from latefusion.inputs import labels
from latefusion.inputs.matching import with_classes
from latefusion.inputs.parsing import parse, parse_like
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions
from latefusion.inputs.truth import parse_truth
from latefusion.methods.auto import Auto
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.mean import Mean
from latefusion.methods.stacking import Stacking
from latefusion.methods.tasks.judges import CorrectedJudges, Judges, as_grade_numbers, grade_values
from latefusion.methods.tasks.task_model import TaskModel

MOST_GRADES = 1001
FARTHEST = 2  # of an end grade from its neighbour, in lengths of the rest of the scale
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
            predictions, classes=classes, missing=missing, score_type=self.method.score_type, graded=True
        )
        # The reader of files has put its grades in order already.
        is_ordered = batch is predictions and batch.items is None
        truth = None
        if self.needs_truth and y is not None:
            fixed = batch.has_scores or classes is not None or as_grade_numbers(batch.layout.classes) is None
            widened, codes = parse_truth(y, batch, missing=missing, fixed_classes=fixed, graded=True)
            is_ordered, batch = is_ordered and widened is batch, widened
            truth = np.where(codes == NO_VOTE, None, batch.layout.classes.astype(object)[codes])  # type: ignore[call-overload]
        if classes is None and not is_ordered:
            batch = _in_grade_order(batch)
        if batch.n_classes > MOST_GRADES:
            raise InputError(
                f"There are {batch.n_classes:,} grades, and the limit is {MOST_GRADES:,}. Round them."
            )
        if classes is None and not batch.has_scores:
            _refuse_a_far_grade(batch)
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
        voted = batch.item_votes() > 0
        confidence = chances[np.arange(len(best)), best] * voted
        return labels.with_blanks(self.classes_[best], ~voted, self.method.missing), confidence

    def predict(self, predictions: Any) -> Array:
        return self.predict_with_confidence(predictions)[0]

    def fit_predict(self, predictions: Any, y: Any = None, **graphs: Any) -> Array:
        return self.fit(predictions, y, **graphs).predict(predictions)

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        special = ON_BARE_GRADES.get(type(self.method)) if layout.kind == "labels" else None
        part = self._copy_of_method()
        return [special(**part.get_params()) if special else part]

    def _read(self, predictions: Any) -> Predictions:
        self._check_fitted()
        batch = parse_like(
            predictions,
            self.layout_,
            missing=self.method.missing,
            score_type=self.method.score_type,
            graded=True,
        )
        if len(unseen := batch.layout.classes[self.layout_.n_classes :]):
            raise InputError(
                f"The fit never saw the grades {labels.preview(unseen)}. Fit again, and name the whole scale "
                "with classes= or --classes."
            )
        return batch


def _refuse_a_far_grade(batch: Predictions) -> None:
    """A code such as 99 would drag every answer along."""
    values = grade_values(batch.layout.classes)
    for end in (0, -1) if len(values) > 3 else ():
        gap = np.diff(values)[end]
        if gap > FARTHEST * (np.ptp(values) - gap):
            raise InputError(
                f"The grade {labels.preview(batch.layout.classes[[end]])} lies far from all the others. "
                "If it stands for no vote, name it with missing= or --missing. If it is a grade, name the "
                "whole scale with classes= or --classes."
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

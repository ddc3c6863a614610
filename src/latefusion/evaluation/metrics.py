"""The one table of metrics, for `compare` and the workflow. Their values are scikit-learn's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.errors import InputError, unknown_name
from latefusion.evaluation import influence
from latefusion.evaluation.influence import Estimate
from latefusion.evaluation.repeated_splits import Estimates, Marks

LEAST_PROBABILITY = float(np.finfo(float).eps)  # so that one sure mistake costs 36 and not infinity


@dataclass(frozen=True)
class Answers:
    """One method's answers on the test items of one split.

    `truth` and `labels` are (n,) class positions, or (n, C) of 0 and 1 where an item has several labels.
    A label of -1 is no answer, and a true class of C is one that no model has.
    """

    truth: Array
    labels: Array
    probabilities: Floats | None = None  # (n, C)
    scores: Floats | None = None  # (n, C), to rank the items by; the probabilities if absent
    items: Ints | None = None  # positions in the dataset, where repeats share items
    grades: Floats | None = None  # each class's value; its position if absent
    groups: Array | None = None  # (n,), such as each item's patient. Intervals and tests then count these.

    @property
    def multilabel(self) -> bool:
        return self.truth.ndim == 2

    @property
    def right(self) -> Bools:
        right = self.labels == self.truth
        return right.all(axis=1) if self.multilabel else right

    def by_class(self, values: Array | None) -> Iterator[tuple[Bools, Array]]:
        """For each class, which items have it, and its column of `values`."""
        if values is None:
            raise InputError("needs scores, not bare labels")
        for at, column in enumerate(values.T):
            yield self.truth[:, at] == 1 if self.multilabel else self.truth == at, column

    @property
    def ranking(self) -> Floats | None:
        return self.probabilities if self.scores is None else self.scores


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    formula: Callable[[Answers], Estimate] | None  # None for accuracy, which has an exact test of its own
    needs: Literal["labels", "scores", "probabilities"] = "labels"
    unit: Literal["%", ""] = ""
    higher_is_better: bool = True  # then it is a share, from 0 to 1; otherwise it is a loss

    @property
    def heading(self) -> str:
        return f"{self.title} {self.unit}".strip()

    @property
    def digits(self) -> int:
        """The decimals worth showing."""
        return 2 if self.unit else 4

    def measure(self, repeats: Sequence[Answers]) -> Any:
        """`Marks` or `Estimates`: `summary()` has the value and interval, `against(other)` a paired test."""
        items = [np.arange(len(one.truth)) if one.items is None else one.items for one in repeats]
        groups = [one.groups for one in repeats if one.groups is not None] or None
        if self.formula is None:
            return Marks(items, [one.right for one in repeats], groups)
        try:
            estimates = [self.formula(one) for one in repeats]
        except InputError as error:
            raise InputError(f"{self.name} {error}.") from None
        return Estimates(self.name, items, estimates, self.higher_is_better, 100 if self.unit else 1, groups)

    def merit(
        self, truth: Array, labels: Array, probabilities: Floats | None, scores: Floats | None
    ) -> float:
        """The value, turned so that higher is better: the `metric` of a grid search."""
        value = self.measure([Answers(truth, labels, probabilities, scores)]).summary()[self.name]
        return value if self.higher_is_better else -value


def _balanced_accuracy(answers: Answers) -> Estimate:
    if answers.multilabel:
        return influence.mean_over_classes(influence.balanced_accuracy, answers.by_class(answers.labels))
    return influence.balanced_accuracy(answers.truth, answers.labels)


def _macro_f1(answers: Answers) -> Estimate:
    if answers.multilabel:
        return influence.mean_over_classes(influence.f1_of_class, answers.by_class(answers.labels == 1))
    return influence.macro_f1(answers.truth.astype(np.intp), answers.labels.astype(np.intp))


def _log_loss(answers: Answers) -> Estimate:
    truth, probabilities = answers.truth, answers.probabilities
    if probabilities is None:
        raise InputError("needs probabilities")
    if answers.multilabel:
        of_truth = np.where(truth == 1, probabilities, 1 - probabilities)
    else:
        known = truth < probabilities.shape[1]
        of_truth = (known * probabilities[np.arange(len(truth)), known * truth])[:, None]
    return influence.mean_of(-np.log(np.clip(of_truth.astype(float), LEAST_PROBABILITY, 1)).mean(axis=1))


def _auc(answers: Answers) -> Estimate:
    return influence.mean_over_classes(influence.auc_of_class, answers.by_class(answers.ranking))


def _map(answers: Answers) -> Estimate:
    return influence.mean_over_classes(
        influence.average_precision_of_class, answers.by_class(answers.ranking)
    )


def _mae(answers: Answers) -> Estimate:
    truth, labels, grades = answers.truth, answers.labels, answers.grades
    if answers.multilabel:
        return influence.mean_of((labels != truth).mean(axis=1))
    if grades is None:
        grades = np.arange(float(max(truth.max(), labels.max())) + 1)
    if truth.max() >= len(grades):
        raise InputError("needs a grade for every true label, and no model has one of them")
    furthest = np.maximum(grades.max() - grades, grades - grades.min())  # what no answer costs
    return influence.mean_of(np.where(labels < 0, furthest[truth], np.abs(grades[labels] - grades[truth])))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "Accuracy", None, unit="%"),
        Metric("balanced_accuracy", "Balanced accuracy", _balanced_accuracy, unit="%"),
        Metric("macro_f1", "Macro F1", _macro_f1, unit="%"),
        Metric("log_loss", "Log loss", _log_loss, needs="probabilities", higher_is_better=False),
        Metric("auc", "AUC", _auc, needs="scores"),
        Metric("map", "MAP", _map, needs="scores"),
        Metric("mae", "Mean absolute error", _mae, higher_is_better=False),
    )
}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(unknown_name("metric", name, METRICS))
    return METRICS[name]


def grade_values(classes: Iterable[object]) -> Floats | None:
    """The numbers that the classes' names spell, if they all do."""
    try:
        values = np.array([float(str(name)) for name in classes])
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None

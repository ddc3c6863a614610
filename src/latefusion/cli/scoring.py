"""Scoring methods on the labelled items, without ever showing one the label that it is scored on."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from latefusion.api import make_estimator
from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.cli.deadline import TooSlow, check_pace, time_limit
from latefusion.cli.methods import labelled_rows, obstacle, true_labels
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError
from latefusion.evaluation.calibration import ConfidenceBin, confidence_bins
from latefusion.evaluation.metrics import Answers, Metric
from latefusion.evaluation.vote_counts import hits_by_model, vote_runs
from latefusion.folds import draw_folds
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.messages import warn
from latefusion.methods.table import Method
from latefusion.score_rows import softmax

FOLDS = 5
MOST_SINGLE_MODELS = 30  # the most accurate ones, among which another metric picks the best


@dataclass(frozen=True)
class Outcome:
    name: str
    right: Bools  # for each labelled item
    marks: dict[str, Any]  # what each metric measured
    calibration: list[ConfidenceBin]
    seconds: float | None = None
    cross_validated: bool = False


@dataclass(frozen=True)
class Exam:
    """The items and true labels on which methods are scored, and by what."""

    batch: Predictions
    truth: Array  # as `Truth.codes`
    task: str
    metrics: Sequence[Metric] = ()
    seconds: float = 30  # for each method
    calibrate: bool = False
    grades: Floats | None = None  # as `Answers.grades`

    def score_methods(
        self, methods: Sequence[Method], terminal: Terminal
    ) -> tuple[list[Outcome], dict[str, str]]:
        """The outcomes, and why each other method was skipped."""
        outcomes, skipped = [], {}
        for at, method in enumerate(methods):
            terminal.progress(f"Running {method.name} ({at + 1} of {len(methods)})")
            try:
                outcomes.append(self._score(method, terminal.warnings()))
            except TooSlow as slow:
                skipped[method.name] = f"{slow}; raise --time-limit to run it"
            except (InputError, MemoryError) as refusal:
                skipped[method.name] = str(refusal).removesuffix(".") or "ran out of memory"
        return outcomes, skipped

    def best_single_model(self) -> Outcome:
        """By the first metric. A missing vote is a wrong answer, and gives every class the same chance."""
        candidates = np.arange(self.batch.n_models)
        first = self.metrics[0]
        if self.task != "multilabel":
            candidates = np.argsort(-hits_by_model(self.batch, self.truth)[0], kind="stable")
            candidates = candidates[: 1 if first.name == "accuracy" else MOST_SINGLE_MODELS]
        names, sign = self.batch.layout.model_names or (), 1 if first.higher_is_better else -1
        outcomes = (
            self._outcome(f"model:{names[model]}", *self._single(model)) for model in candidates.tolist()
        )
        return max(outcomes, key=lambda outcome: sign * outcome.marks[first.name].summary()[first.name])

    @property
    def _items(self) -> Ints:
        return np.flatnonzero(labelled_rows(self.truth))

    @property
    def _needs_probabilities(self) -> bool:
        return self.calibrate or any(metric.needs != "labels" for metric in self.metrics)

    def _score(self, method: Method, warned: list[str]) -> Outcome:
        """Raises `InputError` if the method refuses, and `TooSlow` if it needs too long."""
        if reason := obstacle(method, self.batch):
            raise InputError(reason)
        make_estimator(method.name, self.task)  # its imports are not timed

        def trial(size: int) -> None:
            items = np.linspace(0, len(self.batch) - 1, size).astype(np.intp)
            replace(self, batch=self.batch[items], truth=self.truth[items])._answers(method)

        with warnings.catch_warnings(record=True) as caught, time_limit(self.seconds):
            check_pace(trial, len(self.batch), self.seconds)
            caught.clear()
            labels, probabilities, seconds = self._answers(method)
        for message in (str(warning.message) for warning in caught):
            if "no vote at all" not in message and not any(line.endswith(message) for line in warned):
                warn(f"{method.name}: {message}")
        outcome = self._outcome(method.name, labels, probabilities)
        return replace(outcome, seconds=seconds, cross_validated=method.needs_truth)

    def _answers(self, method: Method) -> tuple[Array, Floats | None, float]:
        """The labelled items' labels and probabilities, and the seconds that the labels took."""
        batch, items, seconds = self.batch, self._items, 0.0
        labels = np.empty(self.truth[items].shape, np.intp)
        probabilities = np.empty((len(items), batch.n_classes)) if self._needs_probabilities else None
        for held_out in self._folds() if method.needs_truth else [np.ones(len(items), bool)]:
            scored = items[held_out]
            y = true_labels(batch, self.truth, hidden=scored) if method.needs_truth else None
            # A label-free method is timed on all the items, and some answer only for all at once.
            asked, rows = (batch[scored], slice(None)) if method.needs_truth else (batch, scored)
            start = time.perf_counter()
            model = make_estimator(method.name, self.task).fit(batch, y)
            found = model.predict(asked)[rows]
            seconds += time.perf_counter() - start
            labels[held_out] = found if found.ndim == 2 else pd.Index(batch.layout.classes).get_indexer(found)
            if probabilities is not None:
                if method.labels_new_items and len(scored) < len(asked):
                    asked, rows = batch[scored], slice(None)
                probabilities[held_out] = model.predict_proba(asked)[rows]
        return labels, probabilities, seconds

    def _folds(self) -> list[Bools]:
        truth = self.truth[self._items]
        if len(truth) < 2 * FOLDS:
            raise InputError(f"needs at least {2 * FOLDS} true labels to be cross-validated")
        kinds = np.unique(truth, axis=0, return_inverse=True)[1].ravel() if truth.ndim == 2 else truth
        folds = draw_folds(kinds, FOLDS, np.random.default_rng(0))
        return [folds == fold for fold in range(FOLDS)]

    def _single(self, model: int) -> tuple[Array, Floats | None]:
        batch, items = self.batch, self._items
        votes = np.full(len(batch), NO_VOTE)
        for voted, voters, labels in vote_runs(batch):
            votes[voted[voters == model]] = labels[voters == model]
        votes, multilabel = votes[items], self.task == "multilabel"
        if not (multilabel or self._needs_probabilities):
            return votes, None
        if batch.raw_scores is None:
            chances = (votes[:, None] == np.arange(batch.n_classes)).astype(float)
        else:
            chances = np.array(batch.raw_scores[items, model], float)
            if not batch.layout.is_probability[model]:
                chances = expit(chances) if multilabel else softmax(chances)
        chances[np.isnan(chances) | (votes == NO_VOTE)[:, None]] = 0.5 if multilabel else 1 / batch.n_classes
        return chances > 0.5 if multilabel else votes, chances

    def _outcome(self, name: str, labels: Array, probabilities: Floats | None) -> Outcome:
        answers = Answers(self.truth[self._items], labels, probabilities, grades=self.grades)
        marks = {metric.name: metric.measure([answers]) for metric in self.metrics}
        bins = []
        if self.calibrate and probabilities is not None:
            if answers.multilabel:
                said = np.where(labels, probabilities, 1 - probabilities)
            else:
                said = probabilities[np.arange(len(labels)), labels]
            bins = confidence_bins(said.ravel(), (labels == answers.truth).ravel())
        return Outcome(name, answers.right, marks, bins)

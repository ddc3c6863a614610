"""Scoring methods on the labelled items, without ever showing one the label that it is scored on."""

import signal
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from latefusion.api import make_estimator
from latefusion.arrays import Array, Bools, Floats, Ints
from latefusion.cli.fitting import FOLDS, Columns, ask, ask_out_of_fold, labelled_rows, obstacle
from latefusion.cli.terminal import Terminal
from latefusion.errors import InputError, warn
from latefusion.evaluation.calibration import ConfidenceBin, confidence_bins
from latefusion.evaluation.metrics import Answers, Metric
from latefusion.evaluation.ratings import hits_by_model, vote_runs
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.io.reading import Truth
from latefusion.methods.table import Method
from latefusion.score_rows import softmax

MOST_SINGLE_MODELS = 30  # the most accurate ones, among which another metric picks the best
# Items x models x classes, at which a method takes about a minute of one 2 GHz core.
MOST_CELLS = {"fwot": 4_000_000, "lpboost": 12_000_000, "rlf": 12_000_000}
MOST_DENSE_CELLS = 100_000_000  # for any other method whose cost does not follow the votes


@dataclass(frozen=True)
class Outcome:
    name: str
    right: Bools  # for each labelled item
    marks: dict[str, Any]  # what each metric measured
    calibration: list[ConfidenceBin]
    seconds: float | None = None
    cross_validated: bool = False


class TooSlow(BaseException):
    """Not an `Exception`, so that no library mistakes it for a failure of its own."""


@dataclass(frozen=True)
class Exam:
    """The items and true labels on which methods are scored, and by what."""

    batch: Predictions
    truth: Truth
    task: str
    metrics: Sequence[Metric] = ()
    seconds: float | None = None  # for each method
    any_size: bool = False  # then no method is skipped for the input's size
    calibrate: bool = False
    grades: Floats | None = None  # as `Answers.grades`

    @property
    def items(self) -> Ints:
        return np.flatnonzero(labelled_rows(self.truth.codes))

    @property
    def groups(self) -> Ints | None:
        return None if self.truth.groups is None else self.truth.groups[self.items]

    def score_methods(
        self, methods: Sequence[Method], terminal: Terminal
    ) -> tuple[list[Outcome], dict[str, str]]:
        """The outcomes, and why each other method was skipped."""
        outcomes, skipped = [], {}
        for at, method in enumerate(methods):
            terminal.progress(f"Running {method.name} ({at + 1} of {len(methods)})")
            try:
                outcomes.append(self._score(method, terminal.warnings()))
            except (InputError, TooSlow, MemoryError) as refusal:
                skipped[method.name] = str(refusal).removesuffix(".") or "ran out of memory"
        return outcomes, skipped

    def best_single_model(self) -> Outcome:
        """By the first metric."""
        candidates = np.arange(self.batch.n_models)
        first = self.metrics[0]
        if self.task != "multilabel":
            candidates = np.argsort(-hits_by_model(self.batch, self.truth.codes)[0], kind="stable")
            candidates = candidates[: 1 if first.name == "accuracy" else MOST_SINGLE_MODELS]
        names, sign = self.batch.layout.model_names or (), 1 if first.higher_is_better else -1
        outcomes = (
            self._outcome(f"model:{names[model]}", self._single(model)) for model in candidates.tolist()
        )
        return max(outcomes, key=lambda outcome: sign * outcome.marks[first.name].summary()[first.name])

    @property
    def _wanted(self) -> set[str]:
        chances = self.calibrate or any(metric.needs != "labels" for metric in self.metrics)
        return {"label", "probabilities"} if chances else {"label"}

    def _score(self, method: Method, warned: list[str]) -> Outcome:
        """Raises `InputError` if the method refuses or the input is too large, and `TooSlow` on time."""
        if reason := obstacle(method, self.batch) or self._size_obstacle(method):
            raise InputError(reason)
        model = make_estimator(method.name, self.task)
        # With one thread, sums come out the same on any machine, and no idle thread spins on a busy one.
        with threadpool_limits(1), warnings.catch_warnings(record=True) as caught, _time_limit(self.seconds):
            start = time.process_time()
            columns = self._answers(method, model)
            seconds = time.process_time() - start
        for message in (str(warning.message) for warning in caught):
            if not any(line.endswith(message) for line in warned):
                warn(f"{method.name}: {message}")
        outcome = self._outcome(method.name, columns)
        return replace(outcome, seconds=seconds, cross_validated=method.needs_truth)

    def _size_obstacle(self, method: Method) -> str | None:
        """From the input's shape alone, so that the table does not depend on the machine or its load."""
        n_items = len(self.items) if method.needs_truth else len(self.batch)
        if method.needs_truth and n_items < 2 * FOLDS:
            return f"needs at least {2 * FOLDS} true labels to be cross-validated"
        most = MOST_CELLS.get(
            method.name, np.inf if method.estimator.takes_sparse_votes else MOST_DENSE_CELLS
        )
        if self.any_size or self.seconds or n_items * self.batch.n_models * self.batch.n_classes <= most:
            return None
        return f"slow past {most:,} items x models x classes; name it with --method to run it"

    def _answers(self, method: Method, model: Any) -> Columns:
        """For the labelled items."""
        batch, items = self.batch, self.items
        if method.needs_truth:
            answered, columns = ask_out_of_fold(model, batch, self.truth, self._wanted)
        elif method.labels_new_items and len(items) < len(batch):
            answered, columns = items, ask(model.fit(batch), batch[items], self._wanted)
        else:
            answered, columns = np.arange(len(batch)), ask(model.fit(batch), batch, self._wanted)
        return {name: column[np.searchsorted(answered, items)] for name, column in columns.items()}

    def _single(self, model: int) -> Columns:
        """As `ask` gives them."""
        batch, items = self.batch, self.items
        votes = np.full(len(batch), NO_VOTE)
        for voted, voters, labels in vote_runs(batch):
            votes[voted[voters == model]] = labels[voters == model]
        votes, multilabel = votes[items], self.task == "multilabel"
        if not (multilabel or "probabilities" in self._wanted):
            return {"label": votes}
        if batch.raw_scores is None:
            chances = (votes[:, None] == np.arange(batch.n_classes)).astype(float)
        else:
            chances = np.array(batch.raw_scores[items, model], float)
            if not batch.layout.is_probability[model]:
                chances = expit(chances) if multilabel else softmax(chances)
        chances[votes == NO_VOTE] = np.nan
        labels = np.where(np.isnan(chances), NO_VOTE, chances > 0.5) if multilabel else votes
        return {"label": labels, "probabilities": chances}

    def _outcome(self, name: str, columns: Columns) -> Outcome:
        """No answer is a wrong one, and gives every class the same chance."""
        truth, labels, chances = self.truth.codes[self.items], columns["label"], columns.get("probabilities")
        if chances is not None:
            chances = np.nan_to_num(chances, nan=0.5 if truth.ndim == 2 else 1 / self.batch.n_classes)
        answers = Answers(truth, labels, chances, grades=self.grades, groups=self.groups)
        marks = {metric.name: metric.measure([answers]) for metric in self.metrics}
        bins = _calibration(truth, labels, chances) if self.calibrate and chances is not None else []
        return Outcome(name, answers.right, marks, bins)


def _calibration(truth: Array, labels: Array, chances: Floats) -> list[ConfidenceBin]:
    if truth.ndim == 2:
        said = np.where(labels == 1, chances, 1 - chances)
    else:
        said = chances[np.arange(len(labels)), labels]
    answered = labels != NO_VOTE
    return confidence_bins(said[answered], (labels == truth)[answered]) if answered.any() else []


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """Raise `TooSlow` in the block once its time is up, where the system has alarms."""
    has_alarms = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if seconds is None or not has_alarms:
        yield
        return

    def stop(*_: object) -> None:
        raise TooSlow(f"stopped after {seconds:g} s; raise --time-limit to run it")

    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)

"""Running one method on one task, with its grids, and timing it. No test label is in reach here."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from latefusion.arrays import Bools, Floats, Ints
from latefusion.errors import InputError
from latefusion.evaluation.metrics import METRICS
from latefusion.folds import draw_folds, fold_splits
from latefusion.methods.common import tuning
from latefusion.methods.common.post_strategies import POST_STRATEGIES
from latefusion.pipeline.fusion.estimators import MethodSettings, build, combinations, learns
from latefusion.progress import progress

T = TypeVar("T")
UNKNOWN = -1
QUICK_SECONDS = 0.1  # a quicker run is timed three times, since one timing is mostly noise
IMPORT_SECONDS = 5  # so is a quicker one that imported a library, which may be most of its time
RANKERS = ("rlf", "grlf")  # their `tune` also takes items with several classes


class NotApplicable(Exception):
    """The method needs what this input lacks. That is a finding for the tables, not a failure."""


@dataclass(frozen=True)
class Task:
    """Items to learn from, and items to label: each an (n, m, C) array, `Predictions`, or views' features."""

    train: Any
    labels: Ints  # of `train`: class positions, or UNKNOWN
    test: Any
    # For a method that needs graphs: the views of each set of items, as keyword arguments.
    train_graphs: dict[str, Any] = field(default_factory=dict)
    test_graphs: dict[str, Any] = field(default_factory=dict)
    folds: Ints | None = None  # of `train`, from the split. Items that were never split have none
    groups: Ints | None = None  # of `train`
    metric: str = "accuracy"  # what a grid should raise
    relevant: Bools | None = None  # (n, C): what the metric takes for the truth, if not `labels`
    labels_only: bool = False  # scores and probabilities cost a pass over the items each
    every_post: bool = False  # also label by each post strategy, if the method has them

    @property
    def y(self) -> Any:
        """The labels as an estimator takes them."""
        known = self.labels != UNKNOWN
        return self.labels if known.all() else np.where(known, self.labels.astype(object), np.array(None))

    def fold(self, train: Ints, held_out: Ints) -> "Task":
        """Learning from some of the training items, and labelling others."""
        graphs = {
            kind: [view[np.ix_(train, train)] if kind == "distances" else view[train] for view in views]
            for kind, views in self.train_graphs.items()
        }
        folds, groups = (None if part is None else part[train] for part in (self.folds, self.groups))
        items, others = (_rows(self.train, rows) for rows in (train, held_out))
        return Task(items, self.labels[train], others, graphs, {}, folds, groups, self.metric)


@dataclass(frozen=True)
class Fused:
    labels: Ints
    probabilities: Floats | None = None
    scores: Floats | None = None
    seconds: float = np.nan
    tuning_seconds: float = np.nan
    iterations: float = np.nan
    chosen: dict[str, Any] = field(default_factory=dict)
    labels_by_post: dict[str, Ints] = field(default_factory=dict)


def run_method(settings: MethodSettings, task: Task, *, threads: int = 1, timed: bool = False) -> Fused:
    """Search the grids on the training items, then label the test items. A quick `timed` run is repeated."""
    if settings["needs_scores"] and not getattr(task.test, "has_scores", True):
        raise NotApplicable("It needs scores, and these are labels.")
    if settings["needs_graphs"] and not task.test_graphs:
        raise NotApplicable("It needs each view's features or distances for its graphs.")
    if settings["class_name"] is None and not isinstance(task.test, list):
        raise NotApplicable("It needs each view's features.")
    if not settings["grids"]:
        return _run(settings, settings["options"], task, threads, timed)
    chosen, seconds = _timed(lambda: _search(settings, task, threads), timed)
    fused = _run(settings, settings["options"] | chosen, task, threads, timed)
    seconds += float(np.nan_to_num(fused.tuning_seconds))
    return replace(fused, chosen=chosen | fused.chosen, tuning_seconds=seconds)


def try_method(settings: MethodSettings, task: Task) -> Fused:
    """For an experiment on unusual input: a method of the library that refuses it does not apply."""
    try:
        return run_method(settings, task)
    except InputError as error:
        if ":" in settings["method"]:
            raise
        raise NotApplicable(str(error)) from None


def _search(settings: MethodSettings, task: Task, threads: int) -> dict[str, Any]:
    """The values of the grids that do best on the training items: out of fold, if the method learns."""
    candidates = list(combinations(settings["options"], settings["grids"]))
    known = np.flatnonzero((task.labels != UNKNOWN) | (task.relevant is not None))
    labels_only = METRICS[task.metric].needs == "labels"

    def answers(trial: Task, rows: Any) -> Iterator[tuning.Answer]:
        for options in progress(candidates, "Grid"):
            fused = _run(settings, options, replace(trial, labels_only=labels_only), threads, False)
            parts = (fused.labels, fused.probabilities, fused.scores)
            yield tuning.Answer(*(None if part is None else part[rows] for part in parts))  # type: ignore[arg-type]

    def answer_fold(_: Ints, held_out: Ints) -> Iterator[tuning.Answer]:
        rest = np.setdiff1d(np.arange(len(task.labels)), known[held_out])  # unlabelled items too
        return answers(task.fold(rest, known[held_out]), slice(None))

    if settings["needs_truth"]:
        if task.folds is None:
            groups = None if task.groups is None else task.groups[known]
            folds = draw_folds(task.labels[known], tuning.N_FOLDS, np.random.default_rng(0), groups)
        else:
            folds = task.folds[known]
        splits = fold_splits(folds)[: settings["search_folds"]]
        found = tuning.out_of_fold(splits, answer_fold)
        judged = known[np.isin(folds, [folds[held_out[0]] for _, held_out in splits])]
    else:
        found, judged = answers(replace(task, test=task.train, test_graphs=task.train_graphs), known), known
    truth = task.labels if task.relevant is None else task.relevant
    best = tuning.search(candidates, found, truth[judged], _merit(task.metric))
    return {name: best[name] for name in settings["grids"]}


def _merit(metric: str) -> tuning.Merit | None:
    """None is accuracy. So is a metric of probabilities, for a method that gives none."""

    def merit(truth: Any, labels: Any, probabilities: Floats | None, scores: Floats | None) -> float:
        lacking = METRICS[metric].needs == "probabilities" and probabilities is None
        return METRICS["accuracy" if lacking else metric].merit(truth, labels, probabilities, scores)

    return None if metric == "accuracy" else merit


def _rows(items: Any, rows: Ints) -> Any:
    return [block[rows] for block in items] if isinstance(items, list) else items[rows]


def _run(settings: MethodSettings, options: dict[str, Any], task: Task, threads: int, timed: bool) -> Fused:
    if settings["class_name"] is None:
        fuse, n_classes = import_module(settings["module"]).fuse_features, int(task.labels.max()) + 1
        scores, seconds = _timed(
            lambda: fuse(task.train, task.labels, task.test, n_classes, threads=threads, **options), timed
        )
        return Fused(scores.argmax(axis=1), scores=scores, seconds=seconds)

    model = build(settings["module"], settings["class_name"], options)

    def learn(function: Callable[..., T], y: Any) -> T:
        """A user's own `fit` or `tune` gets only those of the three keywords that it names."""
        handed = {"groups": task.groups, "folds": task.folds, "metric": _merit(task.metric)}
        taken = {name: handed[name] for name in handed.keys() & signature(function).parameters}
        return function(task.train, y, **taken, **task.train_graphs)

    chosen: dict[str, Any] = {}
    tuning_seconds = np.nan
    y = task.relevant if task.relevant is not None and settings["method"] in RANKERS else task.y
    if learns(settings) and any(isinstance(value, list | tuple) for value in vars(model).values()):
        chosen, seconds = _timed(lambda: learn(model.tune, y), timed)
        tuning_seconds = seconds if chosen else np.nan
        model.set_params(**chosen)

    def label() -> Any:
        if settings["needs_truth"]:
            return learn(model.fit, task.y).predict(task.test)
        return model.fit_predict(task.test, **task.test_graphs)

    labels, seconds = _timed(label, timed)
    iterations = float(np.mean(getattr(model, "n_iter_", np.nan)))
    scores = None if task.labels_only else model.transform(task.test)
    probabilities = None if task.labels_only else model.predict_proba(task.test)
    has_posts = hasattr(model, "post") and ":" not in settings["method"]  # a user's `post` may mean anything
    posts = POST_STRATEGIES if task.every_post and has_posts else ()
    by_post = {post: _positions(model.set_params(post=post).predict(task.test)) for post in posts}
    labels = _positions(labels)
    return Fused(labels, probabilities, scores, seconds, tuning_seconds, iterations, chosen, by_post)


def _positions(labels: Any) -> Ints:
    """An item on which no model voted has no label, which every metric counts as wrong."""
    if labels.dtype.kind in "iu":
        return np.asarray(labels, np.intp)
    return np.array([UNKNOWN if label is None or label != label else label for label in labels], np.intp)


def _timed(work: Callable[[], T], repeated: bool) -> tuple[T, float]:
    seconds: list[float] = []
    while True:
        start, n_modules = time.perf_counter(), len(sys.modules)
        result = work()
        seconds.append(time.perf_counter() - start)
        limit = IMPORT_SECONDS if len(sys.modules) > n_modules else QUICK_SECONDS
        if not repeated or len(seconds) == 3 or seconds[-1] >= limit:
            return result, min(seconds)

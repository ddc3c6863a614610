"""Running one method on one task, with its grids, and timing it. No test label is in reach here."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats, Ints
from latefusion.errors import InputError
from latefusion.folds import draw_folds
from latefusion.methods.common.post_strategies import POST_STRATEGIES
from latefusion.pipeline.fusion.estimators import build, combinations
from latefusion.pipeline.planning.method_settings import MethodSettings
from latefusion.progress import progress

T = TypeVar("T")

UNKNOWN = -1
N_FOLDS = 5
QUICK_SECONDS = 0.1  # a quicker run is timed three times, since one timing is mostly noise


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
    # Rates the fused scores of some rows of `train`, where accuracy is not what a grid should raise.
    merit: Callable[[Floats, Ints], float] | None = None
    labels_only: bool = False  # scores and probabilities cost a pass over the items each

    @property
    def y(self) -> Any:
        """The labels as an estimator takes them."""
        known = self.labels != UNKNOWN
        return self.labels if known.all() else np.where(known, self.labels.astype(object), np.array(None))


@dataclass(frozen=True)
class Fused:
    scores: Floats | None
    labels: Ints
    probabilities: Floats | None = None
    seconds: float = np.nan
    tuning_seconds: float = np.nan
    iterations: float = np.nan
    chosen: dict[str, Any] = field(default_factory=dict)
    labels_by_post: dict[str, Ints] = field(default_factory=dict)


def run_method(settings: MethodSettings, task: Task, *, threads: int = 1, benchmark: bool = False) -> Fused:
    """Search the grids on the training items, then label the test items.

    With `benchmark`, a quick run is timed several times, and each post strategy's labels are kept.
    """
    if settings["needs_scores"] and not getattr(task.test, "has_scores", True):
        raise NotApplicable("It needs scores, and these are labels.")
    if settings["needs_graphs"] and not task.test_graphs:
        raise NotApplicable("It needs each view's features or distances for its graphs.")
    if settings["class_name"] is None and not isinstance(task.test, list):
        raise NotApplicable("It needs each view's features.")
    options, chosen, seconds = settings["options"], dict[str, Any](), np.nan
    # Before the limit on threads, which reaches only the libraries that are loaded, and before any timing.
    if settings["class_name"]:
        _estimator(settings, next(combinations(options, settings["grids"])))
    else:
        import_module(settings["module"])
    with threadpool_limits(threads):
        if settings["grids"]:
            chosen, seconds = _timed(lambda: _search(settings, task, threads), benchmark)
        fused = _run(settings, options | chosen, task, threads, benchmark)
    tuning = seconds + np.nan_to_num(fused.tuning_seconds) if chosen else fused.tuning_seconds
    return replace(fused, chosen=chosen | fused.chosen, tuning_seconds=float(tuning))


def run_added_method(settings: MethodSettings, task: Task, *, threads: int = 1) -> Fused:
    """In an experiment that was not made for it, a library method that refuses the input does not apply."""
    try:
        return run_method(settings, task, threads=threads)
    except InputError as error:
        if not settings["module"].startswith("latefusion."):
            raise
        raise NotApplicable(str(error)) from None


def _search(settings: MethodSettings, task: Task, threads: int) -> dict[str, Any]:
    """The values of the grids that do best on the training items. A tie goes to those listed first."""
    trials = list(_trials(task, settings["needs_truth"]))

    def merit(options: dict[str, Any]) -> float:
        total = 0.0
        for trial, answers, rows in trials:
            fused = _run(settings, options, trial, threads, False)
            if task.merit and fused.scores is not None:
                total += task.merit(fused.scores[answers], rows) * len(rows)
            else:
                total += (fused.labels[answers] == task.labels[rows]).sum()
        return total

    candidates = list(combinations(settings["options"], settings["grids"]))
    best = max(progress(candidates, "Grid"), key=merit) if len(candidates) > 1 else candidates[0]
    return {name: best[name] for name in settings["grids"]}


def _trials(task: Task, learns: bool) -> Iterator[tuple[Task, Any, Ints]]:
    """Tasks within the training items: each with the answers that count, and their rows in `task.train`."""
    known = np.arange(len(task.labels)) if task.merit else np.flatnonzero(task.labels != UNKNOWN)
    if not learns:
        yield (
            replace(task, test=task.train, test_graphs=task.train_graphs, labels_only=not task.merit),
            known,
            known,
        )
        return
    folds = draw_folds(task.labels[known], N_FOLDS, np.random.default_rng(0))
    for fold in np.unique(folds):
        held_out = known[folds == fold]
        kept = np.setdiff1d(np.arange(len(task.labels)), held_out)
        train, test = (_rows(task.train, rows) for rows in (kept, held_out))
        graphs = {
            kind: [view[np.ix_(kept, kept)] if kind == "distances" else view[kept] for view in views]
            for kind, views in task.train_graphs.items()
        }
        yield Task(train, task.labels[kept], test, graphs, labels_only=not task.merit), slice(None), held_out


def _rows(items: Any, rows: Ints) -> Any:
    return [block[rows] for block in items] if isinstance(items, list) else items[rows]


def _estimator(settings: MethodSettings, options: dict[str, Any]) -> Any:
    assert settings["class_name"]
    return build(settings["module"], settings["class_name"], options)


def _run(
    settings: MethodSettings, options: dict[str, Any], task: Task, threads: int, benchmark: bool
) -> Fused:
    if settings["class_name"] is None:
        fuse, n_classes = import_module(settings["module"]).fuse_features, int(task.labels.max()) + 1
        scores, seconds = _timed(
            lambda: fuse(task.train, task.labels, task.test, n_classes, threads=threads, **options), benchmark
        )
        return Fused(scores, scores.argmax(axis=1), seconds=seconds)

    model = _estimator(settings, options)
    chosen: dict[str, Any] = {}
    tuning_seconds = np.nan
    if hasattr(model, "tune") and any(isinstance(v, list | tuple) for v in model.get_params().values()):
        chosen, tuning_seconds = _timed(
            lambda: model.tune(task.train, task.y, **task.train_graphs), benchmark
        )
        model.set_params(**chosen)

    def label() -> Ints:
        if settings["needs_truth"]:
            return model.fit(task.train, task.y, **task.train_graphs).predict(task.test)
        return model.fit_predict(task.test, **task.test_graphs)

    labels, seconds = _timed(label, benchmark)
    iterations = float(np.mean(getattr(model, "n_iter_", np.nan)))
    scores = None if task.labels_only else model.transform(task.test)
    probabilities = None if task.labels_only else model.predict_proba(task.test)
    # A user's `post` may mean anything.
    has_posts = ":" not in settings["method"] and getattr(model, "post", None) in POST_STRATEGIES
    posts = POST_STRATEGIES if benchmark and has_posts else ()
    by_post = {post: model.set_params(post=post).predict(task.test) for post in posts}
    return Fused(scores, labels, probabilities, seconds, tuning_seconds, iterations, chosen, by_post)


def _timed(work: Callable[[], T], benchmark: bool) -> tuple[T, float]:
    seconds: list[float] = []
    while not seconds or (benchmark and len(seconds) < 3 and seconds[0] < QUICK_SECONDS):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)

"""Running one method on one split, and timing it. No test label is in reach here."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from latefusion.arrays import Floats, Ints
from latefusion.methods.common.post_strategies import POST_STRATEGIES
from latefusion.methods.common.score_rows import softmax
from latefusion.methods.table import find_method
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import split_features, stack_scores
from latefusion.pipeline.planning.method_settings import FEATURE_METHODS, MethodSettings
from latefusion.pipeline.provenance import processor
from latefusion.pipeline.store import Location, read_arrays, write_arrays

T = TypeVar("T")

QUICK_SECONDS = 0.25  # a quicker run is timed three times, since one timing is mostly noise


@dataclass
class Fused:
    scores: Floats
    labels: Ints
    seconds: float
    tuning_seconds: float = np.nan
    iterations: float = np.nan
    chosen: dict[str, Any] = field(default_factory=dict)
    labels_by_post: dict[str, Ints] = field(default_factory=dict)


def write_fused(
    settings: MethodSettings,
    split_path: Location,
    inputs: Sequence[Location],
    graphs: Sequence[Location],
    output: Location,
    *,
    threads: int,
) -> None:
    """`inputs` has one file per view: SVM scores or features, as `settings` says that it reads."""
    split = Split.read(split_path)
    train, test = _read(settings["reads"], inputs, split)
    with threadpool_limits(threads):
        if settings["method"] in FEATURE_METHODS:
            fused = _fuse_features(settings, train, test, split, threads)
        else:
            fused = _fuse_scores(settings, np.stack(train, axis=1), np.stack(test, axis=1), split, graphs)
    write_arrays(
        output,
        "fused",
        scores=fused.scores.astype(np.float32),
        labels=fused.labels,
        seconds=fused.seconds,
        tuning_seconds=fused.tuning_seconds,
        iterations=fused.iterations,
        threads=threads,
        processor=processor(),
        chosen=json.dumps(fused.chosen, default=float),
        **{f"labels_{post}": labels for post, labels in fused.labels_by_post.items()},
    )


def _read(reads: str, paths: Sequence[Location], split: Split) -> tuple[list[Floats], list[Floats]]:
    """Each view's block for the training items, and for the test items."""
    if reads == "scores":
        train, test = (stack_scores(paths, part).swapaxes(0, 1) for part in ("out_of_fold", "test"))
        return list(train), list(test)
    pairs = [split_features(path, split) for path in paths]
    if reads == "probabilities":
        pairs = [(softmax(train), softmax(test)) for train, test in pairs]
    return [train for train, _ in pairs], [test for _, test in pairs]


def _fuse_features(
    settings: MethodSettings, train: list[Floats], test: list[Floats], split: Split, threads: int
) -> Fused:
    fuse = import_module(settings["module"]).fuse_features
    scores, seconds = _timed(
        lambda: fuse(train, split.labels, test, split.n_classes, threads=threads, **settings["options"])
    )
    return Fused(scores, scores.argmax(axis=1), seconds)


def _fuse_scores(
    settings: MethodSettings, train: Floats, test: Floats, split: Split, graphs: Sequence[Location]
) -> Fused:
    method = find_method(settings["method"])
    model = method.build(**settings["options"])
    train_graphs, test_graphs = _graph_sources(graphs, split.train), _graph_sources(graphs, split.test)

    chosen: dict[str, Any] = {}
    tuning_seconds = np.nan
    if any(isinstance(value, list | tuple) for value in model.get_params().values()):
        chosen, tuning_seconds = _timed(lambda: model.tune(train, split.labels, **train_graphs))
        model.set_params(**chosen)

    def label() -> Ints:
        if method.needs_truth:
            return model.fit(train, split.labels).predict(test)
        return model.fit_predict(test, **test_graphs)

    labels, seconds = _timed(label)
    iterations = float(np.mean(getattr(model, "n_iter_", np.nan)))
    fused = Fused(model.transform(test), labels, seconds, tuning_seconds, iterations, chosen)
    if "post" in model.get_params():
        fused.labels_by_post = {post: model.set_params(post=post).predict(test) for post in POST_STRATEGIES}
    return fused


def _graph_sources(paths: Sequence[Location], items: Ints) -> dict[str, list[Floats]]:
    """The views of these items, as the keyword arguments of a method that needs graphs."""
    sources: dict[str, list[Floats]] = {}
    for path in paths:
        view = read_arrays(path, "features")
        if view["kind"] == "distances":
            sources.setdefault("distances", []).append(view["values"][np.ix_(items, items)])
        else:
            sources.setdefault("features", []).append(view["values"][items])
    return sources


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    seconds: list[float] = []
    while not seconds or (len(seconds) < 3 and seconds[0] < QUICK_SECONDS):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)

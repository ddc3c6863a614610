"""The job `fuse`: a method, or each variant of a sweep, on every split of a dataset."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import split_features, stack_scores
from latefusion.pipeline.fusion.estimators import MethodSettings
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run, write_runs
from latefusion.pipeline.fusion.running import UNKNOWN, Fused, NotApplicable, Task, run_method
from latefusion.pipeline.provenance import processor
from latefusion.pipeline.store import Location, read_arrays
from latefusion.progress import progress
from latefusion.score_rows import softmax


class Variant(TypedDict):
    settings: MethodSettings
    true_labels: int | None  # how many of the training items' labels the method may see; None is all


def fuse(
    output: Location,
    *,
    splits: Sequence[Location],
    variants: Sequence[Variant],
    views: Sequence[Sequence[Location]] = (),
    predictions: Location | None = None,
    graphs: Sequence[Location] = (),
    metric: str = "accuracy",
    labels_only: bool = False,
    seed: int = 0,
    threads: int = 1,
) -> None:
    """`views` has, for each split, each view's scores or features. Stored `predictions` take their place."""
    runs: list[list[Run]] = [[] for _ in variants]
    answers: dict[int, Fused] = {}
    alone = len(variants) == 1  # only then is it timed with care, and tried with every post strategy
    tasks = _tasks(variants[0]["settings"], splits, views, predictions, graphs)
    for repeat, (task, tested) in enumerate(progress(tasks, "Repeats", len(splits))):
        task = replace(task, metric=metric, labels_only=labels_only, every_post=alone)
        order = np.random.default_rng([seed, repeat]).permutation(np.flatnonzero(task.labels != UNKNOWN))
        for index, variant in enumerate(variants):
            settings, fused = variant["settings"], answers.get(index)
            try:
                # Stored predictions are the same on every split, so only true labels can change the answer.
                if fused is None or not predictions or settings["needs_truth"] or fused.chosen:
                    limited = _limited(task, order, variant["true_labels"])
                    fused = answers[index] = run_method(settings, limited, threads=threads, timed=alone)
                runs[index].append(_arrays(fused, tested, threads))
            except NotApplicable as reason:
                runs[index].append({REFUSAL: str(reason)})
    write_runs(output, runs)


def _limited(task: Task, order: Ints, count: int | None) -> Task:
    """The task with only its first so many true labels, so that a larger number adds to a smaller."""
    if count is None:
        return task
    if count > len(order):
        raise NotApplicable(f"There are only {len(order):,} training items.")
    labels = np.full(len(task.labels), UNKNOWN)
    labels[order[:count]] = task.labels[order[:count]]
    return replace(task, labels=labels)


def _tasks(
    settings: MethodSettings,
    splits: Sequence[Location],
    views: Sequence[Sequence[Location]],
    predictions: Location | None,
    graphs: Sequence[Location],
) -> Iterator[tuple[Task, Any]]:
    """Each split's task, and which of its answers are those of the split's test items."""
    if predictions:
        yield from _stored_tasks(predictions, splits)
        return
    for split, paths in zip(map(Split.read, splits), views, strict=True):
        train, test = _items(settings, paths, split)
        train_graphs, test_graphs = (_graph_sources(graphs, rows) for rows in (split.train, split.test))
        task = Task(train, split.labels, test, train_graphs, test_graphs, split.folds, split.train_groups)
        yield task, slice(None)


def _stored_tasks(predictions: Location, splits: Sequence[Location]) -> Iterator[tuple[Task, Ints]]:
    """A crowd is rated on all its votes, so every method sees them all, and the training items' labels."""
    from latefusion.pipeline.datasets.prediction_file import read_predictions  # slow, and seldom needed

    stored = read_predictions(predictions)
    for split in map(Split.read, splits):

        def spread(values: Ints, train: Ints = split.train) -> Ints:
            everywhere = np.full(len(stored), UNKNOWN)
            everywhere[train] = values
            return everywhere

        # No method can learn a class that the models lack.
        labels = spread(np.where(split.labels < stored.n_classes, split.labels, UNKNOWN))
        groups = None if split.train_groups is None else spread(split.train_groups)
        yield Task(stored, labels, stored, folds=spread(split.folds), groups=groups), split.test


def _items(settings: MethodSettings, paths: Sequence[Location], split: Split) -> tuple[Any, Any]:
    """The training and the test items: (n, m, C) for a fusion of predictions, or else a block a view."""
    if settings["reads"] == "scores":
        parts = [list(stack_scores(paths, part).swapaxes(0, 1)) for part in ("out_of_fold", "test")]
    else:
        parts = [
            list(blocks) for blocks in zip(*(split_features(path, split) for path in paths), strict=True)
        ]
    if settings["reads"] == "probabilities":
        parts = [list(map(softmax, blocks)) for blocks in parts]
    train, test = (np.stack(blocks, axis=1) if settings["class_name"] else blocks for blocks in parts)
    return train, test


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


def _arrays(fused: Fused, tested: Any, threads: int) -> Run:
    matrices = {"scores": fused.scores, "probabilities": fused.probabilities}
    return {
        **{name: rows[tested].astype(np.float32) for name, rows in matrices.items() if rows is not None},
        "labels": fused.labels[tested],
        "seconds": fused.seconds,
        "tuning_seconds": fused.tuning_seconds,
        "iterations": fused.iterations,
        "threads": threads,
        "processor": processor(),
        "chosen": json.dumps(fused.chosen, default=float),
        **{f"labels_{post}": labels[tested] for post, labels in fused.labels_by_post.items()},
    }

"""One method on every split of a dataset: from a job's input files to the arrays that it stores."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from latefusion.arrays import Floats, Ints
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import split_features, stack_scores
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run
from latefusion.pipeline.fusion.running import UNKNOWN, Fused, NotApplicable, Task, run_method
from latefusion.pipeline.planning.method_settings import MethodSettings
from latefusion.pipeline.provenance import processor
from latefusion.pipeline.store import Location, read_arrays
from latefusion.progress import progress
from latefusion.score_rows import softmax


class Variant(TypedDict):
    """One point of a sweep."""

    settings: MethodSettings
    true_labels: int | None  # how many of the training items' labels the method may see; None is all


def fuse_repeats(files: Any, settings: MethodSettings, *, threads: int) -> list[Run]:
    """The method's timed run on each split.

    `files` has `splits`, `graphs`, and either stored `predictions` or `views`: each view's features, or
    each view's SVM scores on every split in turn.
    """
    runs: list[Run] = []
    earlier, fused = None, None
    for task, answers in progress(_tasks(files, settings), "Repeats", len(files.splits)):
        # Stored predictions are the same on every split, so only their true labels can change the answer.
        if fused is None or task.test is not earlier or settings["needs_truth"] or fused.chosen:
            try:
                earlier, fused = task.test, run_method(settings, task, threads=threads, benchmark=True)
            except NotApplicable as reason:
                return [{REFUSAL: str(reason)}] * len(files.splits)
        runs.append(_arrays(fused, answers, threads))
    return runs


def sweep_repeats(
    files: Any, variants: Sequence[Variant], *, seed: int, threads: int, labels_only: bool = False
) -> list[list[Run]]:
    """Each variant's run on each split. `files` is as in `fuse_repeats`."""
    runs: list[list[Run]] = [[] for _ in variants]
    for repeat, (task, answers) in enumerate(_tasks(files, variants[0]["settings"])):
        task = replace(task, labels_only=labels_only)
        order = np.random.default_rng([seed, repeat]).permutation(np.flatnonzero(task.labels != UNKNOWN))
        for variant, own in zip(progress(variants, f"Repeat {repeat}, values"), runs, strict=True):
            try:
                fused = run_method(variant["settings"], _limited(task, order, variant), threads=threads)
                own.append(_arrays(fused, answers, threads))
            except NotApplicable as reason:
                own.append({REFUSAL: str(reason)})
    return runs


def _limited(task: Task, order: Ints, variant: Variant) -> Task:
    """The task with only its first so many true labels, so that a larger number adds to a smaller."""
    count = variant["true_labels"]
    if count is None:
        return task
    if count > len(order):
        raise NotApplicable(f"There are only {len(order):,} training items.")
    labels = np.full(len(task.labels), UNKNOWN)
    labels[order[:count]] = task.labels[order[:count]]
    return replace(task, labels=labels)


def _tasks(files: Any, settings: MethodSettings) -> Iterator[tuple[Task, Any]]:
    """Each split's task, and which of its answers are those of the split's test items."""
    stored = None
    if files.predictions:
        from latefusion.pipeline.datasets.prediction_file import read_predictions  # slow, and seldom needed

        stored = read_predictions(files.predictions[0])
    for repeat, split in enumerate(map(Split.read, files.splits)):
        if stored is not None:
            # A crowd is rated on all its votes, so every method sees them all.
            labels = np.full(len(stored), UNKNOWN)
            # No method can learn a class that the models lack.
            labels[split.train] = np.where(split.labels < stored.n_classes, split.labels, UNKNOWN)
            yield Task(stored, labels, stored), split.test
            continue
        views = files.views[repeat :: len(files.splits)] if settings["reads"] == "scores" else files.views
        train, test = _blocks(settings["reads"], views, split)
        items = (np.stack(train, axis=1), np.stack(test, axis=1)) if settings["class_name"] else (train, test)
        graphs = [_graph_sources(files.graphs, rows) for rows in (split.train, split.test)]
        yield Task(items[0], split.labels, items[1], graphs[0], graphs[1]), slice(None)


def _blocks(reads: str, paths: Sequence[Location], split: Split) -> tuple[list[Floats], list[Floats]]:
    """Each view's block for the training items, and for the test items."""
    if reads == "scores":
        train, test = (stack_scores(paths, part).swapaxes(0, 1) for part in ("out_of_fold", "test"))
        return list(train), list(test)
    pairs = [split_features(path, split) for path in paths]
    if reads == "probabilities":
        pairs = [(softmax(train), softmax(test)) for train, test in pairs]
    return [train for train, _ in pairs], [test for _, test in pairs]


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


def _arrays(fused: Fused, answers: Any, threads: int) -> Run:
    matrices = {"scores": fused.scores, "probabilities": fused.probabilities}
    return {
        **{
            name: values[answers].astype(np.float32)
            for name, values in matrices.items()
            if values is not None
        },
        "labels": fused.labels[answers],
        "seconds": fused.seconds,
        "tuning_seconds": fused.tuning_seconds,
        "iterations": fused.iterations,
        "threads": threads,
        "processor": processor(),
        "chosen": json.dumps(fused.chosen, default=float),
        **{f"labels_{post}": labels[answers] for post, labels in fused.labels_by_post.items()},
    }

"""The evaluator of fused labels: the first stage that reads a test label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.evaluation.metrics import METRICS, Answers, grade_values
from latefusion.evaluation.repeated_splits import Marks
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run, read_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import (
    DIFFERENCE,
    DOES_NOT_APPLY,
    NOT_RUN,
    STATISTICS,
    VIEW,
    Measurement,
    metric_column,
)
from latefusion.pipeline.store import Location, read_arrays
from latefusion.score_rows import softmax

COSTS = ("seconds", "tuning_seconds", "iterations", "threads")
LEAST_COVERAGE = 0.75  # with fewer votes, a model's accuracy would tell how much it voted, and not how well

Columns = dict[str, Any]  # those that name a row


class Gap(NamedTuple):
    """Why a row has no numbers."""

    status: str
    cause: str


Outcome = list[Run] | Gap  # a run on each split
Row = tuple[Columns, Outcome]


class Source(TypedDict):
    """The files of one source."""

    manifest: str
    splits: list[str]
    scores: dict[str, list[str]]  # of each view that is shown, on each split
    predictions: list[str]  # the stored ones, if their models are shown
    fused: list[str]


def evaluate(
    output: Location,
    *,
    sources: Sequence[Source],
    dataset: str,
    rows: Sequence[Sequence[Columns]],
    metrics: Sequence[str],
    reference: str | None = None,
    paired_with: str | None = None,
    not_run: Mapping[str, str],
) -> None:
    """Every view's and method's metrics on one dataset, which may pool the test items of several sources.

    `rows` has, for each file of `fused`, the columns that name its variants. The frame `summary` has a row
    for each, tested against the row `reference`. With `paired_with`, it also has a row for each post
    strategy, and the frame `paired` tests every row's accuracy against that method's.
    """
    metrics = list(dict.fromkeys(["accuracy", *metrics]))
    blank: Columns = {metric_column(metric, name): np.nan for metric in metrics for name in ("", *STATISTICS)}
    blank |= dict.fromkeys(["repeats", "test_items", *COSTS], np.nan)
    blank |= dict.fromkeys(["processor", "chosen", "cause"], "")
    basics = [path for source in sources for path in [source["manifest"], *source["splits"]]]
    if cause := next((not_run[path] for path in basics if path in not_run), None):
        views = [{"method": VIEW + view} for view in sources[0]["scores"]]
        named = [*views, *(columns for variants in rows for columns in variants)]
        gap = {"post": "", "status": NOT_RUN, **blank, "cause": cause}
        summary = pd.DataFrame({"dataset": dataset, **row, **gap} for row in named)
        Measurement({"summary": summary}).write(output)
        return

    judge = Judge([source["manifest"] for source in sources], [source["splits"] for source in sources])
    measured: list[tuple[Columns, dict[str, Any]]] = []
    for columns, runs in _pooled([list(_rows(source, rows, not_run)) for source in sources], dataset):
        row = {"dataset": dataset, **columns, "post": "", "status": "ok", **blank}
        if isinstance(runs, Gap):
            measured.append((row | runs._asdict(), {}))
        else:
            measured.append((row | _costs(runs), judge.marks(runs, metrics)))
            posts = [key.removeprefix("labels_") for key in sorted(runs[0]) if key.startswith("labels_")]
            for post in posts if paired_with else []:
                others = [{"labels": run[f"labels_{post}"]} for run in runs]
                measured.append((row | {"post": post}, judge.marks(others, ["accuracy"])))

    # A method has many rows where it is swept or limited, and none of those is its own.
    own_rows = (pair for pair in measured if not any(map(pair[0].get, ("post", "sweep", "true_labels"))))
    by_name = {row["method"]: marks for row, marks in own_rows}
    rival, second = by_name.get(reference, {}), by_name.get(paired_with, {})
    paired = []
    for row, marks in measured:
        for metric, own in marks.items():
            found = own.summary() | (own.against(rival[metric]) if metric in rival else {})
            row |= {metric_column(metric, key) if key in STATISTICS else key: found[key] for key in found}
        if marks and second:
            paired.append(row | ({} if second is rival else marks["accuracy"].against(second["accuracy"])))
    how = " ".join(dict.fromkeys(manifest.how_split() for manifest in judge.manifests))
    frames = {
        "summary": pd.DataFrame([row for row, _ in measured]),
        "paired": pd.DataFrame(paired, columns=["dataset", "method", "post", *DIFFERENCE]),
        "splits": pd.DataFrame([{"dataset": dataset, "how": how}]),
    }
    Measurement(frames).write(output)


class Judge:
    """Holds the truth, of one source or of several end to end. Unlabelled items count in no metric."""

    def __init__(self, manifests: Sequence[Location], splits: Sequence[Sequence[Location]]) -> None:
        self.manifests = list(map(Manifest.read, manifests))
        first = self.manifests[0]
        for other in (other for other in self.manifests if other.classes != first.classes):
            raise InputError(
                f"{first.name} and {other.name} have different classes, so they cannot be pooled."
            )
        starts = np.cumsum([0, *map(len, self.manifests)])[:-1]
        self.truth = np.concatenate([manifest.single_labels() for manifest in self.manifests])
        self.tests = [
            np.concatenate([start + Split.read(path).test for start, path in zip(starts, paths, strict=True)])
            for paths in zip(*splits, strict=True)
        ]
        codes = [one.group_codes() if one.groups else np.arange(len(one)) for one in self.manifests]
        self.groups = np.concatenate([start + own for start, own in zip(starts, codes, strict=True)])
        self.grades = grade_values(first.classes)

    def marks(self, runs: Sequence[Run], metrics: Sequence[str]) -> dict[str, Any]:
        answers = []
        for run, test in zip(runs, self.tests, strict=True):
            known = self.truth[test] >= 0
            items = test[known]
            given = {name: run[name][known] for name in ("labels", "probabilities", "scores") if name in run}
            known_of = {"items": items, "grades": self.grades, "groups": self.groups[items]}
            answers.append(Answers(self.truth[items], **known_of, **given))
        marks = {}
        for metric in metrics:
            with suppress(InputError):  # such as the log loss of bare labels
                marks[metric] = METRICS[metric].measure(answers)
        return marks


def marks_of(labels: Ints, truth: Ints, groups: Ints | None) -> Marks:
    """The accuracy of one set of answers, where every item has a true label."""
    return Marks([np.arange(len(truth))], [labels == truth], None if groups is None else [groups])


def read_outcomes(path: str, not_run: Mapping[str, str], variants: int = 1) -> list[Outcome]:
    """Each variant's, in a file of fused answers. A refusal on one split counts for all."""
    if path in not_run:
        return [Gap(NOT_RUN, not_run[path])] * variants
    return [
        next((Gap(DOES_NOT_APPLY, str(run[REFUSAL])) for run in runs if REFUSAL in run), runs)
        for runs in read_runs(path)
    ]


def view_run(path: Location) -> Run:
    """A view alone. Where it lacks the item it gives no answer, and favours no class."""
    scores = read_arrays(path, "scores", ["test"])["test"]
    labels = np.where(np.isnan(scores).all(axis=1), -1, scores.argmax(axis=1))
    scores = np.where(np.isnan(scores), 0, scores)
    return {"labels": labels, "scores": scores, "probabilities": softmax(scores)}


def _rows(source: Source, rows: Sequence[Sequence[Columns]], not_run: Mapping[str, str]) -> Iterator[Row]:
    for view, paths in source["scores"].items():
        causes = [not_run[path] for path in paths if path in not_run]
        yield {"method": VIEW + view}, Gap(NOT_RUN, causes[0]) if causes else list(map(view_run, paths))
    for path in source["predictions"]:
        yield from _stored_models(path, source)
    for path, variants in zip(source["fused"], rows, strict=True):
        yield from zip(variants, read_outcomes(path, not_run, len(variants)), strict=True)


def _stored_models(path: str, source: Source) -> Iterator[Row]:
    """Each model that voted on most of the labelled items. A missing vote is a wrong answer."""
    from latefusion.pipeline.datasets.prediction_file import read_predictions  # slow, and seldom needed

    batch, labelled = read_predictions(path), Manifest.read(source["manifest"]).single_labels() >= 0
    tests = [Split.read(split).test for split in source["splits"]]
    items, models, votes = batch.cast_votes()
    probabilities = batch.probabilities(np.float32) if batch.has_scores else None
    coverage = np.bincount(models[labelled[items]], minlength=batch.n_models) / labelled.sum()
    for model in np.flatnonzero(coverage >= LEAST_COVERAGE):
        run = {"labels": np.full(len(batch), -1)}
        run["labels"][items[models == model]] = votes[models == model]
        if probabilities is not None:
            run["probabilities"] = probabilities[:, model]
        name = batch.layout.model_names[model] if batch.layout.model_names else model
        yield {"method": f"{VIEW}{name}"}, [{key: run[key][test] for key in run} for test in tests]


def _pooled(by_source: list[list[Row]], dataset: str) -> Iterator[Row]:
    """Each row, with the sources' answers end to end, and the mean of their costs."""
    if len({str([columns for columns, _ in rows]) for rows in by_source}) > 1:
        raise InputError(
            f"The sources of {dataset} have different models or views, so they cannot be pooled."
        )
    for same in zip(*by_source, strict=True):
        found: list[Any] = [outcome for _, outcome in same]
        gaps = [outcome for outcome in found if isinstance(outcome, Gap)]
        yield same[0][0], gaps[0] if gaps else list(map(_joined, zip(*found, strict=True)))


def _joined(runs: Sequence[Run]) -> Run:
    joined: Run = {}
    for name in set(runs[0]).intersection(*runs):  # a source of bare labels has no probabilities
        values = [run[name] for run in runs]
        if np.ndim(values[0]):
            joined[name] = np.concatenate(values)
        else:
            joined[name] = np.mean(values) if name in COSTS else ", ".join(dict.fromkeys(map(str, values)))
    return joined


def _costs(runs: Sequence[Run]) -> dict[str, Any]:
    if "seconds" not in runs[0]:
        return {}
    return {
        **{cost: float(np.mean([run[cost] for run in runs])) for cost in COSTS},
        "processor": ", ".join(sorted({str(run["processor"]) for run in runs})),
        "chosen": "; ".join(str(run["chosen"]) for run in runs if str(run["chosen"]) != "{}"),
    }

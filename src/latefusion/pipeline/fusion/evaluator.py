"""The evaluator of fused labels: the first stage that reads a test label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.evaluation.metrics import METRICS, Answers, grade_values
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
Row = tuple[Columns, list[Run] | str]  # with its run on each split, or the cause for which it has none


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
    blank |= dict.fromkeys(["repeats", "test_items", *COSTS], np.nan) | {
        "processor": "",
        "chosen": "",
        "cause": "",
    }
    basics = [path for source in sources for path in [source["manifest"], *source["splits"]]]
    if cause := next((not_run[path] for path in basics if path in not_run), None):
        views = [{"method": VIEW + view} for view in sources[0]["scores"]]
        named = [*views, *(columns for variants in rows for columns in variants)]
        gap = {"post": "", "status": NOT_RUN, **blank, "cause": cause}
        Measurement({"summary": pd.DataFrame({"dataset": dataset, **row, **gap} for row in named)}).write(
            output
        )
        return

    judge = Judge([source["manifest"] for source in sources], [source["splits"] for source in sources])
    measured: list[tuple[Columns, dict[str, Any]]] = []
    for columns, runs in _pooled([list(_rows(source, rows, not_run)) for source in sources], dataset):
        row = {"dataset": dataset, **columns, "post": "", "status": "ok", **blank}
        if isinstance(runs, str):
            measured.append((row | {"status": NOT_RUN, "cause": runs}, {}))
        elif refusals := [str(run[REFUSAL]) for run in runs if REFUSAL in run]:
            measured.append((row | {"status": DOES_NOT_APPLY, "cause": refusals[0]}, {}))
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


def view_run(path: Location) -> Run:
    """A view alone. Where it lacks the item it gives no answer, and favours no class."""
    scores = read_arrays(path, "scores", ["test"])["test"]
    labels = np.where(np.isnan(scores).all(axis=1), -1, scores.argmax(axis=1))
    scores = np.where(np.isnan(scores), 0, scores)
    return {"labels": labels, "scores": scores, "probabilities": softmax(scores)}


def _rows(source: Source, rows: Sequence[Sequence[Columns]], not_run: Mapping[str, str]) -> Iterator[Row]:
    for view, paths in source["scores"].items():
        causes = [not_run[path] for path in paths if path in not_run]
        yield {"method": VIEW + view}, causes[0] if causes else list(map(view_run, paths))
    for path in source["predictions"]:
        yield from _stored_models(path, source)
    for path, variants in zip(source["fused"], rows, strict=True):
        runs = [not_run[path]] * len(variants) if path in not_run else read_runs(path)
        yield from zip(variants, runs, strict=True)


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

    def joined(name: str, values: list[Array]) -> Any:
        if np.ndim(values[0]):
            return np.concatenate(values)
        return np.mean(values) if name in COSTS else ", ".join(dict.fromkeys(map(str, values)))

    for same in zip(*by_source, strict=True):
        found = [runs for _, runs in same]
        if len(found) > 1 and all(not isinstance(runs, str) and REFUSAL not in runs[0] for runs in found):
            repeats: Any = zip(*found, strict=True)
            yield (
                same[0][0],
                [{key: joined(key, [run[key] for run in runs]) for key in runs[0]} for runs in repeats],
            )
        else:
            yield same[0][0], max(found, key=lambda runs: isinstance(runs, str) or REFUSAL in runs[0])


def _costs(runs: Sequence[Run]) -> dict[str, Any]:
    if "seconds" not in runs[0]:
        return {}
    return {
        **{cost: float(np.mean([run[cost] for run in runs])) for cost in COSTS},
        "processor": ", ".join(sorted({str(run["processor"]) for run in runs})),
        "chosen": "; ".join(str(run["chosen"]) for run in runs if str(run["chosen"]) != "{}"),
    }

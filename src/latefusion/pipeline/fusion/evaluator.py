"""The evaluator of fused labels: the first stage that reads a test label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Bools, Ints
from latefusion.errors import InputError
from latefusion.evaluation.metrics import METRICS, Answers, grade_values
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.fusion.fused_files import REFUSAL, Run, read_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import DOES_NOT_APPLY, Measurement, dataset_notes, metric_column
from latefusion.pipeline.store import read_arrays
from latefusion.score_rows import softmax

COSTS = ("seconds", "tuning_seconds", "iterations", "threads")
STATISTICS = ("spread", "low", "high", "difference", "difference_low", "difference_high", "p_value")
LEAST_COVERAGE = 0.75  # with fewer votes, a model's accuracy would tell how much it voted, and not how well
VARIED = ("post", "sweep", "true_labels")
PAIRED_COLUMNS = ["dataset", "method", "post", "against", *STATISTICS[3:]]

Columns = dict[str, Any]  # those that name a row


def evaluate(files: Any, settings: dict[str, Any], not_run: Mapping[str, str] | None = None) -> Measurement:
    """Every view's and method's metrics on one dataset, from an evaluating job's inputs and settings.

    `files.scores` lists the repeats of each of the `views` in turn. `rows` has, for each of
    `files.fused`, the columns that name its variants. A row that needs a file in `not_run` is marked with
    that file's cause. The frame `summary` has a row for each variant and post strategy, tested against
    the row `reference`. The frame `paired` tests each row's accuracy against the row `hcmf`.
    """
    manifest = Manifest.read(files.manifest)
    tests = [Split.read(path).test for path in files.splits]
    metrics = list(dict.fromkeys(["accuracy", *settings["metrics"]]))
    blank = {metric_column(metric, name): np.nan for metric in metrics for name in ("", *STATISTICS)}
    judge = _Judge(manifest, tests)

    measured: list[tuple[Columns, dict[str, Any]]] = []
    for columns, runs in _rows(files, settings, judge, not_run or {}):
        row = {"dataset": manifest.name, **columns, "post": "", "status": "ok", **blank}
        if isinstance(runs, str):
            measured.append((row | {"status": "not run", "cause": runs}, {}))
        elif refusals := [str(run[REFUSAL]) for run in runs if REFUSAL in run]:
            measured.append((row | {"status": DOES_NOT_APPLY, "cause": refusals[0]}, {}))
        else:
            measured.append((row | _costs(runs), judge.marks(runs, metrics)))
            posts = [key.removeprefix("labels_") for key in sorted(runs[0]) if key.startswith("labels_")]
            for post in posts if settings["posts"] else []:
                others = [{"labels": run[f"labels_{post}"]} for run in runs]
                measured.append((row | {"post": post}, judge.marks(others, ["accuracy"])))

    # A swept method has many rows, so none of them is the reference.
    by_name = {row["method"]: marks for row, marks in measured if not any(map(row.get, VARIED))}
    reference, hcmf = by_name.get(settings["reference"], {}), by_name.get(settings["hcmf"], {})
    paired = []
    for row, marks in measured:
        for metric, own in marks.items():
            found = own.summary() | (own.against(reference[metric]) if metric in reference else {})
            row[metric] = found.pop(metric)
            row |= {metric_column(metric, key) if key in STATISTICS else key: found[key] for key in found}
        if marks and hcmf:
            again = {} if hcmf is reference else marks["accuracy"].against(hcmf["accuracy"])
            paired.append(row | {"against": settings["hcmf"]} | again)
    frames = {
        "summary": pd.DataFrame([row for row, _ in measured]),
        "paired": pd.DataFrame(paired, columns=PAIRED_COLUMNS),
    }
    return Measurement(frames, dataset_notes(manifest))


class _Judge:
    """Holds the truth. Test items that have no true label count in no metric."""

    def __init__(self, manifest: Manifest, tests: list[Ints]) -> None:
        self.truth, self.tests = manifest.single_labels(), tests
        self.grades = grade_values(manifest.classes)

    def marks(self, runs: Sequence[Run], metrics: Sequence[str]) -> dict[str, Any]:
        answers = []
        for run, test in zip(runs, self.tests, strict=True):
            known = self.truth[test] >= 0
            given = {name: run[name][known] for name in ("labels", "probabilities", "scores") if name in run}
            answers.append(Answers(self.truth[test[known]], items=test[known], grades=self.grades, **given))
        marks = {}
        for metric in metrics:
            with suppress(InputError):  # such as the log loss of bare labels
                marks[metric] = METRICS[metric].measure(answers)
        return marks


def _rows(
    files: Any, settings: dict[str, Any], judge: _Judge, not_run: Mapping[str, str]
) -> Iterator[tuple[Columns, list[Run] | str]]:
    """The columns that name each row, and its run on each split or the cause for which it has none."""
    tests = judge.tests
    for index, view in enumerate(settings["views"]):
        paths = files.scores[index * len(tests) : (index + 1) * len(tests)]
        causes = [not_run[path] for path in paths if path in not_run]
        yield {"method": f"view:{view}"}, causes[0] if causes else list(map(_view_run, paths))
    for path in files.predictions:
        if path not in not_run:
            yield from _stored_models(path, tests, judge.truth >= 0)
    for path, variants in zip(files.fused, settings["rows"], strict=True):
        yield from zip(
            variants, [not_run[path]] * len(variants) if path in not_run else read_runs(path), strict=True
        )


def _view_run(path: str) -> Run:
    scores = read_arrays(path, "scores", ["test"])["test"]
    return {"labels": scores.argmax(axis=1), "scores": scores, "probabilities": softmax(scores)}


def _stored_models(path: str, tests: list[Ints], labelled: Bools) -> Iterator[tuple[Columns, list[Run]]]:
    """Each model that voted on most of the labelled items. A missing vote is a wrong answer."""
    from latefusion.pipeline.datasets.prediction_file import read_predictions  # slow, and seldom needed

    batch = read_predictions(path)
    items, models, votes = batch.cast_votes()
    probabilities = batch.probabilities(np.float32) if batch.has_scores else None
    coverage = np.bincount(models[labelled[items]], minlength=batch.n_models) / labelled.sum()
    for model in np.flatnonzero(coverage >= LEAST_COVERAGE):
        run = {"labels": np.full(len(batch), -1)}
        run["labels"][items[models == model]] = votes[models == model]
        if probabilities is not None:
            run["probabilities"] = probabilities[:, model]
        name = batch.layout.model_names[model] if batch.layout.model_names else model
        yield {"method": f"view:{name}"}, [{key: run[key][test] for key in run} for test in tests]


def _costs(runs: Sequence[Run]) -> dict[str, Any]:
    if "seconds" not in runs[0]:
        return {}
    return {
        **{cost: float(np.mean([run[cost] for run in runs])) for cost in COSTS},
        "processor": ", ".join(sorted({str(run["processor"]) for run in runs})),
        "chosen": "; ".join(str(run["chosen"]) for run in runs if str(run["chosen"]) != "{}"),
    }

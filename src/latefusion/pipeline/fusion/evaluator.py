"""The evaluator of fused labels: the first stage that reads a test label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array
from latefusion.evaluation.repeated_splits import Marks
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement, dataset_notes
from latefusion.pipeline.store import read_arrays

COSTS = ("seconds", "tuning_seconds", "iterations", "threads")


def evaluate(files: Any, params: Any, not_run: Mapping[str, str] | None = None) -> Measurement:
    """Every view's and method's accuracy on one dataset, from an evaluating job's inputs and params.

    `files.scores` and `files.fused` list the repeats of each view and method in turn. A row that
    needs a file in `not_run` is marked with that file's cause. The frame `summary` has one row
    per method and post strategy.
    """
    not_run = not_run or {}
    manifest = Manifest.read(files.manifest)
    items = [Split.read(path).test for path in files.splits]
    truths = [manifest.single_labels()[test] for test in items]
    names = [*(f"view:{view}" for view in params.views), *params.methods]
    paths = [*files.scores, *files.fused]

    rows: dict[tuple[str, str], dict[str, Any]] = {}
    marks: dict[tuple[str, str], Marks] = {}
    for index, name in enumerate(names):
        own = paths[index * len(items) : (index + 1) * len(items)]
        causes = [not_run[path] for path in own if path in not_run]
        if causes:
            rows[name, ""] = {"status": "not run", "cause": causes[0]}
            continue
        runs = [_view_run(path) if path in files.scores else read_arrays(path, "fused") for path in own]
        for post, key in _label_keys(runs[0]):
            right = [run[key] == truth for run, truth in zip(runs, truths, strict=True)]
            marks[name, post] = Marks(items, right)
            rows[name, post] = {
                "status": "ok",
                **marks[name, post].summary(),
                **({} if post else _costs(runs)),
            }

    if (params.reference, "") in marks:
        for row, marked in marks.items():
            rows[row] |= marked.against(marks[params.reference, ""])
    summary = [
        {"dataset": manifest.name, "method": name, "post": post, **row} for (name, post), row in rows.items()
    ]
    return Measurement({"summary": pd.DataFrame(summary)}, dataset_notes(manifest))


def _view_run(path: str) -> dict[str, Array]:
    return {"labels": read_arrays(path, "scores", ["test"])["test"].argmax(axis=1)}


def _label_keys(run: dict[str, Array]) -> Iterator[tuple[str, str]]:
    """Each post strategy that a run has labels for, "" being its own, with the array's name."""
    for key in sorted(run):
        if key.startswith("labels"):
            yield key.partition("_")[2], key


def _costs(runs: Sequence[dict[str, Array]]) -> dict[str, Any]:
    if "seconds" not in runs[0]:
        return {}
    return {
        **{cost: float(np.mean([run[cost] for run in runs])) for cost in COSTS},
        "processor": ", ".join(sorted({str(run["processor"]) for run in runs})),
        "chosen": "; ".join(str(run["chosen"]) for run in runs if str(run["chosen"]) != "{}"),
    }

"""Results for the report's tests, from planted answers."""

import numpy as np
import pandas as pd

from latefusion.evaluation.repeated_splits import Marks
from latefusion.methods.table import METHODS
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.report_contents import find_content
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results.measured import Results

ITEMS = 1000


def description(**changes):
    return {
        "suite": "mine",
        "title": "My suite",
        "notice": "",
        "narrowed": [],
        "metrics": ["accuracy"],
        "reference": "hcmf",
        "network_reference": None,
        "dataset_titles": {},
        "families": {},
        "method_titles": {name: method.title for name, method in METHODS.items()},
        "base_methods": {name: name for name in METHODS},
        "not_from_papers": ["vote", "auto", "stacking"],
        "from_user": [],
        "learning_methods": ["lpboost", "stacking"],
        "like_papers": {"datasets": [], "ensembles": [], "ranking": []},
        "stands_for": {},
        "expected": {},
        **changes,
    }


def planted(accuracy):
    """Right on the first items, in two repeats."""
    return Marks([np.arange(ITEMS)] * 2, [np.arange(ITEMS) < round(accuracy * ITEMS / 100)] * 2)


def evaluated(dataset, accuracies, reference="hcmf"):
    """What the evaluator gives for methods of these accuracies. Text in place of one is a status."""
    rows, paired = [], []
    for method, accuracy in accuracies.items():
        row = {"dataset": dataset, "method": method, "post": ""}
        if isinstance(accuracy, str):
            rows.append({**row, "status": accuracy, "cause": "It needs scores."})
            continue
        marks = planted(accuracy)
        tested = marks.against(planted(accuracies[reference]))
        rows.append({**row, "status": "ok", **marks.summary(), **tested, "seconds": 0.5})
        if "hcmf" in accuracies:
            paired.append({**row, **marks.against(planted(accuracies["hcmf"]))})
    return Measurement({"summary": pd.DataFrame(rows), "paired": pd.DataFrame(paired)})


def results_of(by_dataset, *, alike=(), more=None, **changes):
    """`by_dataset` has each method's accuracy, and `more` the measurements of other experiments."""
    reference = changes.get("reference", "hcmf")
    measured = {name: evaluated(name, found, reference) for name, found in by_dataset.items()}
    suite = description(
        dataset_titles={name: name.title() for name in by_dataset},
        like_papers={"datasets": list(alike), "ensembles": [], "ranking": []},
        expected={
            "accuracy": {name: list(found) for name, found in by_dataset.items()},
            **{experiment: dict.fromkeys(found, ()) for experiment, found in (more or {}).items()},
        },
    )
    return Results(suite | changes, {"accuracy": measured, **(more or {})})


def table_of(name, results):
    return build_table(find_content("tables", name), results)


def cells_of(part):
    """A printed table, as {row: {column: text}}."""
    return part.display.set_index(part.display.columns[0]).to_dict("index")

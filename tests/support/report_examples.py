"""Results for the report's tests, from planted answers."""

from functools import cache

import matplotlib
import numpy as np
import pandas as pd

from latefusion.evaluation.repeated_splits import Marks
from latefusion.methods.table import METHODS
from latefusion.pipeline.fusion.evaluator import COSTS
from latefusion.pipeline.measurements import STATISTICS, Measurement
from latefusion.pipeline.planning.jobs.report import describe
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.report.figures import SETTINGS
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results import Results

ITEMS = 1000


@cache
def experiments():
    plan = Plan({})
    return describe(plan, plan.suites["demo"], list(plan.experiments))["experiments"]


def description(*, from_user=(), variants=None, settings=None, **changes):
    learners = ("lpboost", "stacking")
    methods = {
        name: {
            "title": method.title,
            "base": name,
            "origin": "papers" if method.from_papers else "other",
            "learns": name in learners,
        }
        for name, method in METHODS.items()
    }
    methods |= {
        name: {"title": name, "base": f"mine:{name}", "origin": "user", "learns": False} for name in from_user
    }
    methods |= {name: methods[base] | {"title": name} for name, base in (variants or {}).items()}
    return {
        "name": "mine",
        "settings": {"title": "My suite", "ensembles": [], "ranking": [], **(settings or {})},
        "narrowed": [],
        "metrics": ["accuracy"],
        "reference": "hcmf",
        "dataset_titles": {},
        "view_titles": {},
        "source_titles": {},
        "families": {},
        "methods": methods,
        "experiments": experiments(),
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
    blank = [*STATISTICS, "accuracy", *COSTS]
    summary = pd.DataFrame(
        {"cause": "", "processor": "", "chosen": "", **dict.fromkeys(blank, np.nan), **row} for row in rows
    )
    return Measurement({"summary": summary, "paired": pd.DataFrame(paired)})


def results_of(by_dataset, *, alike=(), more=None, settings=None, **changes):
    """`by_dataset` has each method's accuracy, and `more` the measurements of other experiments."""
    reference = changes.get("reference", "hcmf")
    measured = {name: evaluated(name, found, reference) for name, found in by_dataset.items()}
    titles = {name: name.title() for name in by_dataset}
    suite = description(
        dataset_titles=titles, settings={"like_papers": list(alike), **(settings or {})}, **changes
    )
    return Results(suite, ({"accuracy": measured} if measured else {}) | (more or {}))


def home_of(kind, name, results):
    return results.of(next(experiment for experiment, found in experiments().items() if name in found[kind]))


def table_of(name, results):
    return build_table(home_of("tables", name, results), name)


def figure_of(name, results):
    own = home_of("figures", name, results)
    with matplotlib.rc_context(SETTINGS):
        return own.defined(f"{name}_figure")(own)


def cells_of(part):
    """A printed table, as {row: {column: text}}."""
    return part.display.set_index(part.display.columns[0]).to_dict("index")

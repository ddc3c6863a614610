"""Each method that learns, with every given number of true labels."""

from collections.abc import Iterator
from typing import Any

from latefusion.pipeline.experiments import Experiment, Planner
from latefusion.pipeline.planning.jobs import Job


def plan(planner: Planner) -> Iterator[Job]:
    suite, counts = planner.suite, sorted(planner.settings.get("true_labels", []))
    learners = {name: row for name, row in suite.methods.items() if row.learns and row.settings["class_name"]}
    rows: dict[str, dict[str, Any]] = {}
    for dataset, views in suite.views.items() if counts and learners else ():
        rows[dataset] = {
            planner.fused(dataset, name): [{"method": name, "true_labels": 0}]
            for name, row in suite.methods.items()
            if not row.learns
        }
        for name, row in learners.items():
            path = planner.fused(dataset, f"{name}.true_labels", "swept")
            rows[dataset][path] = [{"method": name, "true_labels": count} for count in counts]
            yield planner.fuse(path, dataset, [row.settings] * len(counts), views, counts)
    yield from planner.evaluations(rows)


EXPERIMENT = Experiment(
    "What true labels add",
    plan,
    [f"{__name__}.report"],
    keys={"true_labels": {"type": "array", "uniqueItems": True, "items": {"type": "integer", "minimum": 2}}},
    tables={"true_labels": "Each method's result against the number of true labels."},
    figures={
        "true_labels": "Mean result by the number of true labels. Dotted lines are methods that use none."
    },
)

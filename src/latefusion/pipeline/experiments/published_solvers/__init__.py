"""HCMF's cost on the paper's terms: by its stopping rule, and against its rivals' published solvers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from latefusion.pipeline.experiments import Experiment, defined
from latefusion.pipeline.planning.jobs import Job, Need

if TYPE_CHECKING:
    from latefusion.pipeline.planning.planner import Planner


def plan(planner: Planner) -> Iterator[Job]:
    for dataset in planner.scored_datasets("published_solvers"):
        scores = [planner.scores(dataset, view)[0] for view in planner.suite.views[dataset]]
        yield Job(
            "pipeline.experiments.published_solvers.measure:measure",
            planner.measurement(dataset),
            {"split": planner.splits(dataset)[0], "scores": scores},
            {"dataset": dataset},
            need=Need(900, 4, 6000, 300),
        )


EXPERIMENT = Experiment(
    "Cost with the published solvers",
    plan,
    [f"{__name__}.report"],
    keys={"published_solvers": defined("names")},
    tables={
        "published_solvers": "The published solvers' seconds, and HCMF's iterations by each stopping rule."
    },
)

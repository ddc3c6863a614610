"""How HCMF's accuracy on real scores depends on the number of items, and on its settings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from latefusion.pipeline.experiments import Experiment, defined
from latefusion.pipeline.planning.jobs import Job, Need

if TYPE_CHECKING:
    from latefusion.pipeline.planning.planner import Planner


def plan(planner: Planner) -> Iterator[Job]:
    for dataset in planner.scored_datasets("sensitivity", strict=False):
        scores = [planner.scores(dataset, view)[0] for view in planner.suite.views[dataset]]
        yield Job(
            "pipeline.experiments.sensitivity.measure:measure",
            planner.measurement(dataset),
            {"manifest": planner.manifest(dataset), "split": planner.splits(dataset)[0], "scores": scores},
            {"seed": planner.seed},
            need=Need(600, 3, 1500, 35),
        )


EXPERIMENT = Experiment(
    "HCMF's sensitivity",
    plan,
    [f"{__name__}.report"],
    keys={"sensitivity": defined("names")},
    tables={
        "sensitivity_items": "HCMF's accuracy (%) when it is fitted on fewer test items at a time.",
        "sensitivity_settings": "HCMF's accuracy (%) over the paper's grid of mu, rho and tolerance.",
    },
    figures={
        "sensitivity": "HCMF's accuracy by the number of test items, and over the paper's grid of settings."
    },
)

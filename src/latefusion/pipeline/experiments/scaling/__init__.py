"""HCMF's time against the numbers of items, models and classes, for both solvers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from latefusion.pipeline.experiments import Experiment
from latefusion.pipeline.planning.jobs import Job, Need

if TYPE_CHECKING:
    from latefusion.pipeline.planning.planner import Planner


def plan(planner: Planner) -> Iterator[Job]:
    if size := planner.settings.get("scaling"):
        call, settings = "pipeline.experiments.scaling.measure:measure", {"size": size, "seed": planner.seed}
        yield Job(call, planner.measurement("all"), settings=settings, need=Need(1000, 5))


EXPERIMENT = Experiment(
    "How cost grows",
    plan,
    [f"{__name__}.report"],
    keys={"scaling": {"enum": ["small", "full", None]}},
    figures={"scaling": "HCMF's time against the number of items, models and classes."},
)

"""A positive control for RLF and GRLF: simulated scores and graphs that meet the poster's assumptions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from latefusion.pipeline.experiments import Experiment
from latefusion.pipeline.planning.jobs import Job, Need

if TYPE_CHECKING:
    from latefusion.pipeline.planning.planner import Planner


def plan(planner: Planner) -> Iterator[Job]:
    if size := planner.settings.get("rank_simulation"):
        call = "pipeline.experiments.rank_simulation.measure:measure"
        settings = {"size": size, "seed": planner.seed}
        yield Job(call, planner.measurement("all"), settings=settings, need=Need(400, 3))


EXPERIMENT = Experiment(
    "RLF where its assumptions hold",
    plan,
    [f"{__name__}.report"],
    keys={"rank_simulation": {"enum": ["small", "full", None]}},
    tables={"rank_simulation": "Mean average precision (%) of simulated models with gross errors."},
    figures={
        "rank_simulation": "The gain of RLF and GRLF over the average in simulation, with 95% intervals."
    },
)

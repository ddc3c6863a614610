"""A positive control for RLF and GRLF: simulated scores and graphs that meet the poster's assumptions."""

from collections.abc import Iterator

from latefusion.pipeline.experiments import Experiment, Planner
from latefusion.pipeline.planning.jobs import Job, Need


def plan(planner: Planner) -> Iterator[Job]:
    if size := planner.settings.get("rank_simulation"):
        yield planner.measure("all", Need(400, 3), {}, size=size, seed=planner.seed)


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

"""HCMF's time against the numbers of items, models and classes, for both solvers."""

from collections.abc import Iterator

from latefusion.pipeline.experiments import Experiment, Planner
from latefusion.pipeline.planning.jobs import Job, Need


def plan(planner: Planner) -> Iterator[Job]:
    if size := planner.settings.get("scaling"):
        yield planner.measure("all", Need(1000, 5), {}, size=size, seed=planner.seed)


EXPERIMENT = Experiment(
    "How cost grows",
    plan,
    [f"{__name__}.report"],
    keys={"scaling": {"enum": ["small", "full", None]}},
    figures={"scaling": "HCMF's time against the number of items, models and classes."},
)

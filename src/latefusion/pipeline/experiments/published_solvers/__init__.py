"""HCMF's cost on the paper's terms: by its stopping rule, and against its rivals' published solvers."""

from collections.abc import Iterator

from latefusion.pipeline.experiments import Experiment, Planner, defined
from latefusion.pipeline.planning.jobs import Job, Need


def plan(planner: Planner) -> Iterator[Job]:
    for dataset in planner.scored_datasets("published_solvers"):
        yield planner.measure(dataset, Need(900, 4, 6000, 300), planner.first_split(dataset), dataset=dataset)


EXPERIMENT = Experiment(
    "Cost with the published solvers",
    plan,
    [f"{__name__}.report"],
    keys={"published_solvers": defined("names")},
    tables={
        "published_solvers": "The published solvers' seconds, and HCMF's iterations by each stopping rule."
    },
)

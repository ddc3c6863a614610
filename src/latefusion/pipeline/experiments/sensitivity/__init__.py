"""How HCMF's accuracy on real scores depends on the number of items, and on its settings."""

from collections.abc import Iterator

from latefusion.pipeline.experiments import Experiment, Planner, defined
from latefusion.pipeline.planning.jobs import Job, Need


def plan(planner: Planner) -> Iterator[Job]:
    for dataset in planner.scored_datasets("sensitivity", strict=False):
        inputs = {"manifest": planner.manifest(dataset), **planner.first_split(dataset)}
        yield planner.measure(dataset, Need(600, 3, 1500, 35), inputs, seed=planner.seed)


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

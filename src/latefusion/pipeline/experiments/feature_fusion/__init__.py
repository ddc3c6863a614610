"""Table V of the HCMF paper: fusing what the networks themselves output, with no SVM between."""

from collections.abc import Iterator
from typing import Any

from latefusion.pipeline.experiments import Experiment, Planner, defined, entry
from latefusion.pipeline.planning.jobs import Job

LAYERS = {"pooled": "pool", "logits": "logits", "probabilities": "logits"}
HCMF = "hcmf_networks"
SCHEMA = entry("methods", "views", methods=defined("names"), views=defined("views_by_dataset"))


def reference(settings: dict[str, Any]) -> str | None:
    """The row that the others are tested against, by a suite's settings."""
    methods = settings["feature_fusion"]["methods"]
    return next((name for name in (settings.get("reference"), HCMF, *methods) if name in methods), None)


def plan(planner: Planner) -> Iterator[Job]:
    if not (settings := planner.settings.get("feature_fusion")):
        return
    methods = planner.rows(settings["methods"], list(LAYERS))
    rows = {}
    for dataset in planner.plan.known_datasets(settings["views"]):
        networks = planner.networks(dataset, settings["views"][dataset])
        if networks and methods and planner.takes(dataset, [f"{network}.pool" for network in networks]):
            rows[dataset] = {planner.fused(dataset, name): [{"method": name}] for name in methods}
            for path, row in zip(rows[dataset], methods.values(), strict=True):
                views = [f"{network}.{LAYERS[row.settings['reads']]}" for network in networks]
                yield planner.fuse(path, dataset, [row.settings], views)
    yield from planner.evaluations(rows, reference=reference(planner.settings), paired_with=HCMF)


EXPERIMENT = Experiment(
    "Fusing the networks' own outputs",
    plan,
    [f"{__name__}.report"],
    keys={"feature_fusion": SCHEMA | {"type": ["object", "null"]}},
    tables={
        "feature_fusion": "Accuracy (%) of feature and late fusion, with no SVM (Table V of the HCMF paper)."
    },
)

"""Table VII of the HCMF paper: strong networks fused with and without the strongest, and with a bad one."""

from collections.abc import Iterator
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.experiments import Experiment, Planner, defined, entry
from latefusion.pipeline.planning.jobs import Job, Need

ROWS: dict[str, Any] = {"vote": {}, "asf": {}, "hcmf": {}, "auto": {}}
BAD = entry(model={"type": "string"}, noisy_copy=defined("share")) | {"minProperties": 1, "maxProperties": 1}
RUN = entry(
    "name",
    "dataset",
    name=defined("name"),
    **{key: {"type": "string"} for key in ("title", "dataset", "predictions", "credit")},
    **{key: {"type": "boolean"} for key in ("optional", "like_papers")},
    views=defined("names"),
    strongest=defined("names"),
    bad=BAD,
)


def plan(planner: Planner) -> Iterator[Job]:
    for run in planner.runs("ensembles"):
        dataset, stored = run["dataset"], planner.plan.datasets[run["dataset"]].predictions
        has_both = "views" in run and run.keys() & {"predictions", "optional"}
        if has_both or not (stored or run.keys() & {"views", "predictions"}):
            raise InputError(
                f"Ensemble {run['name']} needs either views, or predictions (which may be optional)."
            )
        source = _own_source(planner, run) if "predictions" in run else dataset
        networks = _networks(planner, run) if "views" in run else []
        views = [f"{network}.logits" for network in networks]
        if not planner.takes(source, views, narrowed_as=dataset):
            continue
        inputs: dict[str, Any] = {"manifest": planner.manifest(source)}
        if views:
            logits = dict(zip(networks, planner.features(source, views), strict=True))
            inputs |= {"split": planner.splits(source)[0], "logits": logits}
        else:
            inputs["predictions"] = planner.predictions(source)
        own = {key: run[key] for key in ("name", "title", "dataset", "strongest", "bad") if key in run}
        for ending, methods in planner.with_added_methods(ROWS).items():
            settings = {"run": own, "methods": methods, "with_members": not ending, "seed": planner.seed}
            job = planner.measure(run["name"] + ending, Need(800, 3, 5000, 30), inputs, **settings)
            yield planner.running(methods.values(), job)


def _own_source(planner: Planner, run: dict[str, Any]) -> str:
    """A file of `predictions` is read as any source of them is."""
    name = f"{planner.suite.name}_ensemble_{run['name']}"
    given = {key: run[key] for key in ("optional", "credit") if key in run}
    source = {"kind": "predictions", "title": run.get("title", run["name"]), "files": [run["predictions"]]}
    planner.plan.add_source(name, source | given)
    return name


def _networks(planner: Planner, run: dict[str, Any]) -> list[str]:
    networks = planner.networks(run["dataset"], run["views"])
    if not networks:
        raise InputError(f"Ensemble {run['name']} fuses networks, and none of its views is a network's.")
    if "model" in run.get("bad", {}):
        networks = list(dict.fromkeys([*networks, planner.plan.known_network(run["bad"]["model"])]))
    for name in set(run.get("strongest", [])) - set(networks):
        raise InputError(unknown_name(f"network of ensemble {run['name']}", name, networks))
    return networks


EXPERIMENT = Experiment(
    "Ensembles of strong networks",
    plan,
    [f"{__name__}.report"],
    keys={"ensembles": {"type": "array", "items": RUN}},
    tables={"ensemble": "Test error (%) of single and of fused networks (Table VII of the HCMF paper)."},
)

"""The experiment of the RLF poster: kernel SVMs on each view, fused, and scored by average precision."""

from collections.abc import Iterator
from typing import Any

from latefusion.pipeline.experiments import Experiment, Planner, defined, entry
from latefusion.pipeline.planning.jobs import Job, Need

HERE = "pipeline.experiments.ranking"
# Searched on the validation items. lam and gamma are on RLF's relative scale.
GRIDS = {"cost": [0.1, 1, 10, 100, 1000], "lam": [2, 4, 8, 16, 32, 64], "gamma": [0.1, 0.3, 1, 3, 10, 30]}
BASELINES = ("best_view", "kernel_average", "simple_mkl", "average_late_fusion")
COUNT = {"type": "integer", "minimum": 1}
GRID = {"type": "array", "minItems": 1}
RUN = entry(
    "name",
    "dataset",
    "views",
    name=defined("name"),
    title={"type": "string"},
    like_papers={"type": "boolean"},
    dataset={"type": "string"},
    views=defined("names") | {"minItems": 1},
    repeats=COUNT,
    train_share=defined("share"),
    like_views=entry("count", "level", count=COUNT, level={"type": "number", "minimum": 0, "maximum": 1}),
    cost=GRID | {"items": {"type": "number", "exclusiveMinimum": 0}},
    lam=GRID | {"items": {"type": "number", "exclusiveMinimum": 1}},
    gamma=GRID | {"items": {"type": "number", "minimum": 0}},
)


def plan(planner: Planner) -> Iterator[Job]:
    for given in planner.runs("ranking"):
        if not (dataset := planner.plan.datasets[given["dataset"]]).at_hand:
            continue
        views = planner.plan.expand_views(given["dataset"], given["views"])
        if planner.takes(given["dataset"], views):
            title = dataset.title if given["name"] == given["dataset"] else given["name"]
            repeats = given.get("repeats") or len(planner.plan.repeats(given["dataset"], 3))
            usual = {"title": title, "repeats": repeats, "train_share": 0.5}
            yield from _jobs(planner, usual | GRIDS | given, views, dataset.items / 1000)


def _jobs(planner: Planner, run: dict[str, Any], views: list[str], size: float) -> Iterator[Job]:
    name, dataset, manifest = run["name"], run["dataset"], planner.manifest(run["dataset"])
    distances = {view: planner.file(f"distances/{dataset}/{view}") for view in views}
    need = Need(600 + 130 * size, 2 + 0.7 * size, 2500)
    for view, features in zip(views, planner.features(dataset, views), strict=True):
        inputs: dict[str, Any] = {"features": features}
        yield Job(f"{HERE}.distances:write_distances", distances[view], inputs, {"view": view}, need=need)

    splits, baselines = (
        [planner.file(f"{name}/{kind}_{at}") for at in range(run["repeats"])] for kind in ("split", "scores")
    )
    heavy = Need(600, 7, 2500, 70)
    for repeat, (split, scores) in enumerate(zip(splits, baselines, strict=True)):
        settings = {"repeat": repeat, "seed": planner.seed, "train_share": run["train_share"]}
        yield Job(f"{HERE}.splits:write_split", split, {"manifest": manifest}, settings)
        settings = {"costs": run["cost"], "like_views": run.get("like_views")}
        inputs = {"split": split, "distances": distances}
        yield Job(f"{HERE}.baselines:write_baselines", scores, inputs, settings, need=heavy)

    shared = {"scale": "relative", "lam": run["lam"]}
    posters = {"rlf": {"options": shared}, "grlf": {"options": shared | {"gamma": run["gamma"]}}}
    for ending, methods in planner.with_added_methods(posters, BASELINES).items():
        fused = {method: planner.file(f"{name}/methods/{method}") for method in methods}
        for method, own in methods.items():
            graphs = distances if own["needs_graphs"] else {}
            inputs = {"splits": splits, "baselines": baselines, "distances": graphs}
            job = Job(f"{HERE}.fusing:fuse", fused[method], inputs, {"method": own}, need=heavy)
            yield planner.running([own], job)
        shown = [] if ending else baselines
        inputs = {"manifest": manifest, "splits": splits, "fused": fused, "baselines": shown}
        yield planner.measure(name + ending, Need(600, 2, 2000), inputs, name=name, title=run["title"])


EXPERIMENT = Experiment(
    "Ranking by Robust Late Fusion",
    plan,
    [f"{__name__}.report"],
    keys={"ranking": {"type": "array", "items": RUN}},
    tables={"map": "Mean average precision (Table 1 of the RLF poster)."},
    figures={
        "class_ap": "Average precision of each class.",
        "map_depth": "Mean average precision at varying depths.",
        "order_matrices": "One class's order matrices, their shared low-rank matrix and their sparse errors.",
    },
)

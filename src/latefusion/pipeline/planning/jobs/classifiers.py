"""The jobs of classifiers.smk: splits, and one classifier for each view."""

from latefusion.pipeline.planning.jobs import Job, Need
from latefusion.pipeline.planning.jobs.data import MANIFEST, thousands
from latefusion.pipeline.planning.jobs.features import FEATURES
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.suite import Suite

SPLIT = "cache/splits/{dataset}/{repeat}.npz"
SCORES = "cache/scores{costs}/{dataset}/{view}/{repeat}.npz"
OWN_COST = "_cost_"


def split(plan: Plan, dataset: str, repeat: str) -> Job:
    return Job(
        "pipeline.classifiers.splits:write_split",
        SPLIT.format(dataset=dataset, repeat=repeat),
        inputs={"manifest": MANIFEST.format(dataset=dataset)},
        settings={
            "repeat": int(repeat),
            "train_share": plan.sources[dataset].get("train_share", 0.5),
            "n_folds": plan.config["svm"]["folds"],
            "seed": plan.config["seed"],
        },
        need=Need(400 + thousands(plan, dataset), 0.5),
    )


def train_svm(plan: Plan, costs: str, dataset: str, view: str, repeat: str) -> Job:
    cost = (
        [float(value) for value in costs.removeprefix(OWN_COST).split("_")]
        if costs
        else plan.config["svm"]["cost"]
    )
    tries = len(cost) if isinstance(cost, list) else 1
    return Job(
        "pipeline.classifiers.view_scores:write_view_scores",
        SCORES.format(costs=costs, dataset=dataset, view=view, repeat=repeat),
        inputs={
            "features": FEATURES.format(dataset=dataset, view=view),
            "split_path": SPLIT.format(dataset=dataset, repeat=repeat),
        },
        settings={"cost": cost},
        need=Need(400 + 3 * thousands(plan, dataset), 0.5 * tries, 8000, 100 * tries),
    )


def scores_of(plan: Plan, suite: Suite, dataset: str, view: str, repeat: int) -> str:
    """Where a suite's scores of a view are. Suites with the same cost share them."""
    cost = suite.settings.get("svm", {}).get("cost", plan.config["svm"]["cost"])
    values = "_".join(repr(float(value)) for value in (cost if isinstance(cost, list) else [cost]))
    costs = "" if cost == plan.config["svm"]["cost"] else OWN_COST + values
    return SCORES.format(costs=costs, dataset=dataset, view=view, repeat=repeat)

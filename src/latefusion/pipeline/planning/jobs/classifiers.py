"""The jobs of classifiers.smk: splits, and one classifier for each view."""

import hashlib
import json
from functools import cache
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.classifiers.scikit_learn import candidates
from latefusion.pipeline.datasets.source import Settings
from latefusion.pipeline.planning.fingerprint import users_fingerprint
from latefusion.pipeline.planning.jobs import Job, Need
from latefusion.pipeline.planning.jobs.data import MANIFEST, thousands
from latefusion.pipeline.planning.jobs.features import FEATURES
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.schema import typed
from latefusion.pipeline.planning.suite import Suite

SPLIT = "cache/splits/{dataset}/{repeat}.npz"
SCORES = "cache/scores{variant}/{dataset}/{view}/{repeat}.npz"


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


def train_svm(plan: Plan, variant: str, dataset: str, view: str, repeat: str) -> Job:
    variants = dict(_variant(plan, suite) for suite in plan.suites.values())
    if variant and variant not in variants:
        raise InputError(unknown_name("folder", f"scores{variant}", [f"scores{name}" for name in variants]))
    settings = variants.get(variant, {"cost": plan.config["svm"]["cost"]})
    if "classifier" in settings:
        tries, code = _checked(json.dumps(settings["classifier"]))
    else:
        tries, code = len(_listed(settings["cost"])), None
    return Job(
        "pipeline.classifiers.view_scores:write_view_scores",
        SCORES.format(variant=variant, dataset=dataset, view=view, repeat=repeat),
        inputs={
            "features": FEATURES.format(dataset=dataset, view=view),
            "split_path": SPLIT.format(dataset=dataset, repeat=repeat),
        },
        settings=settings,
        stamps=code,
        need=Need(400 + 3 * thousands(plan, dataset), 0.5 * tries, 8000, 100 * tries),
    )


def scores_of(plan: Plan, suite: Suite, dataset: str, view: str, repeat: int) -> str:
    """Where a suite's scores of a view are. Suites with the same classifier share them."""
    return SCORES.format(variant=_variant(plan, suite)[0], dataset=dataset, view=view, repeat=repeat)


def _variant(plan: Plan, suite: Suite) -> tuple[str, Settings]:
    """How the name of a suite's folder of scores ends, and what decides them."""
    settings: dict[str, object]
    if given := suite.settings.get("classifier"):
        options = typed(given.get("options", {}), keep=("none", "nan"))
        settings = {"classifier": {**given, "options": options}, "seed": plan.config["seed"]}
        digest = hashlib.sha256(json.dumps(settings["classifier"]).encode()).hexdigest()[:8]
        name, grids = f"_{given['method'].partition(':')[2]}_{digest}", list(options.values())
    else:
        cost = suite.settings.get("svm", {}).get("cost", plan.config["svm"]["cost"])
        values = "_".join(repr(float(value)) for value in _listed(cost))
        name, grids = "" if cost == plan.config["svm"]["cost"] else f"_cost_{values}", [cost]
        settings = {"cost": cost}
    if (metric := suite.metrics[0]) != "accuracy" and any(len(_listed(grid)) > 1 for grid in grids):
        return f"{name}_by_{metric}", settings | {"metric": metric}
    return name, settings


@cache
def _checked(classifier: str) -> tuple[int, str | None]:
    """Build it now, so that a dry run refuses a slip. Gives its grid's size, and its code's digest."""
    settings = json.loads(classifier)
    try:
        tries = len(candidates(**settings, seed=0))
    except InputError as error:
        raise InputError(f"In the config, under a suite's classifier: {error}") from None
    module = settings["method"].partition(":")[0]
    return tries, None if module.startswith("sklearn.") else users_fingerprint(module)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]

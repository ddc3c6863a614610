"""The synthetic experiments of Dong et al. (2019), section V-A."""

from collections.abc import Iterator
from typing import Any

from latefusion.pipeline.experiments import Experiment, Planner, entry
from latefusion.pipeline.planning.jobs import Job, Need

ROWS: dict[str, Any] = {
    "vote": {},
    "weighting": {},
    "rcec": {"options": {"beta": 1.0}},  # the authors' value for their synthetic figures
    "hcmf_l2": {"method": "hcmf", "options": {"loss": "l2"}},
    "hcmf": {},
    "hcmf_balanced": {"method": "hcmf", "options": {"balance": True}},
}
SCHEMA = entry("draws", draws={"type": "integer", "minimum": 2})


def plan(planner: Planner) -> Iterator[Job]:
    if not (synthetic := planner.settings.get("synthetic")):
        return
    for ending, methods in planner.with_added_methods(ROWS, ["best_single", "hcmf_ave", "hcmf_vote"]).items():
        settings = {"methods": methods, "with_figures": not ending, "draws": synthetic["draws"]}
        job = planner.measure(f"all{ending}", Need(600, 7), {}, **settings, seed=planner.seed)
        yield planner.running(methods.values(), job)


EXPERIMENT = Experiment(
    "Synthetic experiments",
    plan,
    [f"{__name__}.report", f"{__name__}.claims"],
    keys={"synthetic": SCHEMA | {"type": ["object", "null"]}},
    tables={
        "eigenvalue_ratio": "Share of each eigenvalue in the recovered matrix.",
        "synthetic": "Accuracy (%) with three good and three bad classifiers (Table II of the HCMF paper).",
        "unbalanced": "Accuracy (%) with unbalanced classes, and with mostly poor classifiers.",
    },
    figures={
        "eigenvalue_ratio": "Share of each eigenvalue in the recovered matrix (Figure 2 of the HCMF paper).",
        "recovery": "Noisy labels of 15 classifiers, and what HCMF recovers (Figure 3 of the HCMF paper).",
    },
)

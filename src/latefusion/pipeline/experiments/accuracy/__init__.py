"""Every method on every dataset: Tables III, IV and VIII of the HCMF paper."""

from collections.abc import Iterator
from typing import Any

from latefusion.pipeline.experiments import Experiment, Planner
from latefusion.pipeline.planning.jobs import Job


def plan(planner: Planner) -> Iterator[Job]:
    rows: dict[str, dict[str, Any]] = {dataset: {} for dataset in planner.suite.views}
    for dataset, views in planner.suite.views.items():
        for name, row in planner.suite.methods.items():
            path = planner.fused(dataset, name)
            rows[dataset][path] = [{"method": name}]
            yield planner.fuse(path, dataset, [row.settings], views)
    yield from planner.evaluations(rows, with_views=True, paired_with="hcmf")


EXPERIMENT = Experiment(
    "The methods in detail",
    plan,
    [f"{__name__}.{module}" for module in ("tables", "figures", "claims", "headline")],
    tables={
        "gains": "HCMF's gain in accuracy over the best single model and over ASF, in points.",
        "accuracy": "Each method's result on the test items, in each of the suite's metrics.",
        "ranks": "Each method's mean rank, and its mean over all datasets and over each family of them.",
        "paired_tests": "Each method's difference from the reference, with a paired test on the same items.",
        "post_strategy": "Accuracy under each post strategy (Table VIII of the HCMF paper).",
        "timing": "Seconds taken by each fusion method (Table IV of the HCMF paper).",
    },
    figures={
        "accuracy": "The result of each single model and method on the test items, with 95% intervals.",
        "ranks": "Each method's mean rank and mean result. The number of datasets is in brackets.",
        "post_strategy": "Accuracy of the AVE and VOTE strategies relative to GATE.",
        "timing": "Seconds taken by each method, without and with its tuning.",
    },
)

"""Cluster requests that follow a job's input, and grow when it is retried."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from latefusion.pipeline.planning.plan import Plan

TYPICAL_ITEMS = 10_000  # for a job that has no dataset
TYPICAL_RECIPE = {"steps": 70_000, "batch": 64}


def request(
    plan: Plan,
    base: float,
    *,
    per_1000_items: float = 0,
    per_input_gb: float = 0,
    per_million_trained: float = 0,
    sharded: bool = False,
) -> Callable[..., int]:
    """A resource, in the unit of its terms, that doubles with each attempt.

    Items are those of the job's `dataset` wildcard, or of one shard of it. Inputs that do not exist
    yet count as empty, so a request never waits for a file. The trained images are the steps times
    the batch, in the recipe of the job's `network` wildcard.
    """

    def amount(wildcards: Any, input: Any, attempt: int) -> int:
        dataset = wildcards.get("dataset")
        items = plan.datasets[dataset].items if dataset else TYPICAL_ITEMS
        if sharded:
            items //= plan.sources[dataset].get("shards", 1)
        total = base + per_1000_items * items / 1000
        if per_input_gb:
            total += (
                per_input_gb * sum(Path(name).stat().st_size for name in input if Path(name).is_file()) / 1e9
            )
        if per_million_trained:
            recipe = TYPICAL_RECIPE | plan.config["networks"][wildcards.network]["train"]
            total += per_million_trained * recipe["steps"] * recipe["batch"] / 1e6
        return math.ceil(total * 2 ** (attempt - 1))

    return amount

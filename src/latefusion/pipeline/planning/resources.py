"""Cluster requests: what a job of this size was measured to need, times a margin, up to a cap."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from latefusion.pipeline.planning.plan import Plan

TYPICAL_ITEMS = 10_000  # for a job that has no dataset
TYPICAL_RECIPE = {"steps": 70_000, "batch": 64}
# A network without `gflops` is taken to cost what VGG19 does, for each pixel.
GFLOPS_PER_PIXEL = 40 / 224**2
# One core's measured pace, and what a training image costs beyond its network's arithmetic.
EXTRACTION_GFLOPS_A_MINUTE = 50 * 60
TRAINING_GFLOPS_A_MINUTE = 1400
TRAINING_OVERHEAD_GFLOPS = 0.01
# As in `views.video`, which is too slow to import here.
FRAMES, CLIPS = 25, 5
GROUP_SIZE = 5  # the repeats that the Slurm profile puts in one job

Request = Callable[[Any, Any, int], int]


def megabytes(plan: Plan, base: float, **rates: Any) -> Request:
    """`mem_mb`, from a job's measured megabytes. The terms are those of `_need`."""
    need, settings = _need(plan, base, **rates), plan.config["cluster"]
    margin, cap = settings["memory_margin"], settings["max_mem_mb"] or math.inf

    def amount(wildcards: Any, input: Any, attempt: int) -> int:
        return int(min(math.ceil(need(wildcards, input) * margin) * 2 ** (attempt - 1), cap))

    return amount


def minutes(plan: Plan, base: float, *, grouped: bool = False, **rates: Any) -> Request:
    """`runtime`, from a job's measured minutes. `grouped` jobs share a Slurm job, and so share the cap."""
    need, settings = _need(plan, base, **rates), plan.config["cluster"]
    margin, cap = settings["time_margin"], 60 * (settings["max_hours"] or math.inf)

    def amount(wildcards: Any, input: Any, attempt: int) -> int:
        dataset = plan.datasets.get(wildcards.get("dataset"))
        share = cap / GROUP_SIZE if grouped and not (dataset and dataset.official_split) else cap
        return max(1, int(min(math.ceil(need(wildcards, input) * margin) * 2 ** (attempt - 1), share)))

    return amount


def extraction_minutes(plan: Plan, wildcards: Any) -> float:
    """The arithmetic of one network on one shard."""
    dataset, network = plan.datasets[wildcards.dataset], plan.config["networks"][wildcards.network]
    passes = (network.get("samples") or (CLIPS if network.get("clip") else FRAMES)) if dataset.videos else 1
    return dataset.items / int(wildcards.shards) * passes * _gflops(network) / EXTRACTION_GFLOPS_A_MINUTE


def training_minutes(plan: Plan, wildcards: Any) -> float:
    network = plan.config["networks"][wildcards.network]
    recipe = TYPICAL_RECIPE | network["train"]
    images = recipe["steps"] * recipe["batch"]
    return images * (_gflops(network) + TRAINING_OVERHEAD_GFLOPS) / TRAINING_GFLOPS_A_MINUTE


def _gflops(network: dict[str, Any]) -> float:
    return network.get("gflops") or GFLOPS_PER_PIXEL * network.get("size", 224) ** 2 * (
        network.get("clip") or 1
    )


def _need(
    plan: Plan,
    base: float,
    *,
    per_1000_items: float = 0,
    per_1000_videos: float = 0,
    per_input_gb: float = 0,
    plus: Callable[[Plan, Any], float] | None = None,
    times: Callable[[Any], int] | None = None,
) -> Callable[[Any, Any], float]:
    """`base`, a term for each rate and `plus`, all multiplied by `times`.

    Items are those of the job's `dataset` wildcard, or of its shard. Inputs that do not exist yet count
    as empty, so a request never waits for a file.
    """

    def need(wildcards: Any, input: Any) -> float:
        dataset = plan.datasets.get(wildcards.get("dataset"))
        items = (dataset.items if dataset else TYPICAL_ITEMS) / int(wildcards.get("shards", 1))
        total = (
            base + (per_1000_items + (per_1000_videos if dataset and dataset.videos else 0)) * items / 1000
        )
        if per_input_gb:
            total += (
                per_input_gb * sum(file.stat().st_size for file in map(Path, input) if file.is_file()) / 1e9
            )
        return (total + (plus(plan, wildcards) if plus else 0)) * (times(wildcards) if times else 1)

    return need

"""The jobs of experiments.smk, which the experiments themselves have planned."""

from pathlib import PurePosixPath

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.planning.jobs import Job
from latefusion.pipeline.planning.plan import Plan

FUSED = "{suite}/{folder}/{dataset}/{name}.npz"
PREPARED = "{suite}/{experiment}/{name}.npz"
MEASUREMENT = "{suite}/measurements/{experiment}/{name}.json"


def fuse(plan: Plan, **wildcards: str) -> Job:
    return _planned(plan, FUSED, wildcards)


def prepare(plan: Plan, **wildcards: str) -> Job:
    return _planned(plan, PREPARED, wildcards)


def measure(plan: Plan, **wildcards: str) -> Job:
    return _planned(plan, MEASUREMENT, wildcards)


def _planned(plan: Plan, pattern: str, wildcards: dict[str, str]) -> Job:
    jobs, path = plan.suites[wildcards["suite"]].jobs, PurePosixPath(pattern.format(**wildcards))
    if str(path) not in jobs:
        beside = [file.name for file in map(PurePosixPath, jobs) if file.parent == path.parent]
        if not beside:
            raise InputError(f"The suite {wildcards['suite']} makes no file in {path.parent}.")
        raise InputError(unknown_name(f"file of {path.parent}", path.name, beside))
    return jobs[str(path)]

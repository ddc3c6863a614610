"""The jobs of experiments.smk, which the experiments themselves have planned."""

from functools import partial
from pathlib import PurePosixPath

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.planning.jobs import Job
from latefusion.pipeline.planning.plan import Plan

FUSED = "{suite}/{folder}/{dataset}/{name}.npz"
PREPARED = "{suite}/{experiment}/{name}.npz"
MEASUREMENT = "{suite}/measurements/{experiment}/{name}.json"


def _planned(pattern: str, plan: Plan, **wildcards: str) -> Job:
    jobs, path = plan.suites[wildcards["suite"]].jobs, PurePosixPath(pattern.format(**wildcards))
    if str(path) not in jobs:
        beside = [file.name for file in map(PurePosixPath, jobs) if file.parent == path.parent]
        if not beside:
            raise InputError(f"The suite {wildcards['suite']} makes no file in {path.parent}.")
        raise InputError(unknown_name(f"file of {path.parent}", path.name, beside))
    return jobs[str(path)]


fuse, prepare, measure = (partial(_planned, pattern) for pattern in (FUSED, PREPARED, MEASUREMENT))

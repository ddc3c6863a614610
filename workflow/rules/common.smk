# The checked config, and the paths and functions that several stages share.

import os
import re
import sys
from functools import partial

# Jobs run this checkout's source, which is the source that the fingerprints describe.
SOURCE = str(ROOT / "src")
sys.path.insert(0, SOURCE)
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [SOURCE, os.getenv("PYTHONPATH")])))
workflow.deployment_settings.conda_not_block_search_path_envvars = True

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.planning import resources as requests
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, contents_of, find_content
from latefusion.pipeline.planning.fingerprint import fingerprint
from latefusion.pipeline.planning.plan import Plan


def refuse(error):
    """Stop with the message alone."""
    print(f"Error: {error}", file=sys.stderr, flush=True)
    raise SystemExit(2)


def one_of(names):
    return "|".join(map(re.escape, names))


try:
    PLAN = Plan(config, ROOT / "workflow" / "schemas")
except InputError as error:
    refuse(error)
config.update(PLAN.config)

# Megabytes or minutes: request(BASE, per_1000_items=..., per_input_gb=..., sharded=...).
request = partial(requests.request, PLAN)

ENVIRONMENT = str(ROOT / "envs" / "pipeline.yaml")
RESULTS = PLAN.results_dir
CACHE = RESULTS / "cache"
LOGS = CACHE / "logs"

MANIFEST = CACHE / "manifests/{dataset}.json"
FEATURES = CACHE / "features/{dataset}/{view}.npz"
SPLIT = CACHE / "splits/{dataset}/{repeat}.npz"
SCORES = CACHE / "scores/{dataset}/{view}/{repeat}.npz"
FUSED = RESULTS / "{suite}/fused/{dataset}/{method}/{repeat}.npz"


wildcard_constraints:
    suite=one_of(PLAN.suites),
    dataset=one_of(PLAN.sources),
    view=r"[^/]+",
    method=r"[^/]+",
    run=r"[^/]+",
    repeat=r"\d+",


def path(pattern, **wildcards):
    """A path pattern with some of its wildcards filled in."""
    return expand(str(pattern), allow_missing=True, **wildcards)[0]


def measurement(experiment, key):
    """Where a suite's job for `key` (a name, or a wildcard such as "{dataset}") writes its measurement."""
    return str(RESULTS / "{suite}" / "measurements" / experiment / f"{key}.json")


def suite_of(wildcards):
    return PLAN.suites[wildcards.suite]


def per_view(pattern, **fixed):
    """An input function: `pattern` for each view that the job's suite lists for its dataset."""

    def paths(wildcards):
        views = suite_of(wildcards).views[wildcards.dataset]
        return expand(str(pattern), view=views, **{**dict(wildcards.items()), **fixed})

    return paths

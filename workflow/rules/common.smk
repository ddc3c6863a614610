# The checked config, and the paths and functions that several stages share.

import re
import sys
from functools import partial

# Jobs run a checkout's own source, which is what the fingerprints describe. A wheel has no src/.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.console.run import Run
from latefusion.pipeline.planning import resources as requests
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, contents_of
from latefusion.pipeline.planning.fingerprint import fingerprint, users_fingerprint
from latefusion.pipeline.datasets import local
from latefusion.pipeline.planning.jobs.classifiers import scores_of
from snakemake_logger_plugin_latefusion import LogHandler


def one_of(names):
    return "|".join(map(re.escape, names))


RUN = Run(config, ROOT, LogHandler.active)
PLAN, STEPS, refuse = RUN.plan, RUN.steps, RUN.refuse
config.update(PLAN.config)

# Each takes what a job was measured to need, and adds the config's margin. See docs/clusters.md.
megabytes, minutes = partial(requests.megabytes, PLAN), partial(requests.minutes, PLAN)

ENVIRONMENT = str(ROOT / "envs" / "pipeline.yaml")
RESULTS = PLAN.results_dir
CACHE = RESULTS / "cache"
LOGS = CACHE / "logs"
BENCHMARKS = CACHE / "benchmarks"
# Jobs that can find a file missing or unusable run before the long ones.
FETCH_FIRST, CHECK_NEXT = 2, 1

MANIFEST = CACHE / "manifests/{dataset}.json"
FEATURES = CACHE / "features/{dataset}/{view}.npz"
SPLIT = CACHE / "splits/{dataset}/{repeat}.npz"
PREDICTIONS = CACHE / "predictions/{dataset}.npz"


wildcard_constraints:
    suite=one_of(PLAN.suites),
    dataset=one_of(PLAN.sources),
    view=r"[^/]+",
    method=r"[^/]+",
    run=r"[^/.]+",
    repeat=r"\d+",


def path(pattern, **wildcards):
    """A path pattern with some of its wildcards filled in."""
    return re.sub(r"\{(\w+)\}", lambda found: str(wildcards.get(found[1], found[0])), str(pattern))


def measurement(experiment, key):
    """Where a suite's job for `key` (a name, or a wildcard such as "{dataset}") writes its measurement."""
    return str(RESULTS / "{suite}" / "measurements" / experiment / f"{key}.json")


def suite_of(wildcards):
    return PLAN.suites[wildcards.suite]


def scores_pattern(suite):
    """Where the SVM scores of a suite are."""
    return str(RESULTS / scores_of(PLAN, suite, "{dataset}", "{view}", "{repeat}"))


def view_files(pattern, wildcards, repeats=(0,)):
    """`pattern` for each view that the job's suite lists for its dataset, and within it for each repeat."""
    views = suite_of(wildcards).views.get(wildcards.dataset, [])
    return [
        path(pattern, dataset=wildcards.dataset, view=view, repeat=at) for view in views for at in repeats
    ]


def method_code(settings, *modules):
    """The digest of a method's source, and of the modules that run it."""
    if ":" in settings["method"]:
        return fingerprint(*modules) + users_fingerprint(settings["module"])
    return fingerprint(*modules, settings["module"])

# The checked config, and what the rules share.

import re
import sys
from functools import partial

# Jobs run a checkout's own source, which is what the fingerprints describe. A wheel has no src/.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from latefusion.errors import InputError
from latefusion.pipeline.console.run import Run
from latefusion.pipeline.planning.jobs import report as reports
from snakemake_logger_plugin_latefusion import LogHandler


def one_of(names):
    return "|".join(map(re.escape, names))


def suite_targets(*names):
    def targets(wildcards):
        try:
            return [str(RESULTS / path) for path in reports.targets(PLAN, *names)]
        except InputError as error:
            refuse(error)

    return targets


def shown_files(name):
    """An experiment's tables and figures. Snakemake's own report shows the first file of each."""
    files = []
    for kind, contents in reports.contents(PLAN, name).items():
        for shown, (first, *others) in contents.items():
            labels = {"Name": shown, "What it shows": getattr(PLAN.experiments[name], kind)[shown]}
            main = report(str(RESULTS / first), category="{suite}", subcategory=kind.title(), labels=labels)
            files += [main, *(str(RESULTS / path) for path in others)]
    return files


RUN = Run(config, ROOT, LogHandler.active)
PLAN, STEPS, refuse = RUN.plan, RUN.steps, RUN.refuse
config.update(PLAN.config)

ENVIRONMENT = str(ROOT / "envs" / "pipeline.yaml")
RESULTS = PLAN.results_dir
LOGS = RESULTS / "cache/logs"
# Jobs that can find a file missing or unusable run before the long ones.
FETCH_FIRST, CHECK_NEXT = 2, 1


wildcard_constraints:
    suite=one_of(PLAN.suites),
    dataset=one_of(PLAN.sources),
    view=r"[^/]+",
    experiment=one_of(PLAN.experiments),
    repeat=r"\d+",

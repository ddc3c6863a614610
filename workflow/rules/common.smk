# The checked config, and what the rules share.

import re
import sys
from functools import partial

# Jobs run a checkout's own source, which is what the fingerprints describe. A wheel has no src/.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from latefusion.errors import InputError
from latefusion.pipeline.console.run import Run
from snakemake_logger_plugin_latefusion import LogHandler


def one_of(names):
    return "|".join(map(re.escape, names))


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

# Compares ways of fusing classifiers, and reproduces HCMF (Dong et al., 2019) and Robust Late Fusion
# (Ye et al., 2012). See docs/reproducing.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# Under the `module` directive, `basedir` is the importing workflow's folder, and `configfile:` is skipped.
# So common.smk itself lays the user's config over config.yaml and workflow/networks.yaml.
ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve()


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/classifiers.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/report.smk"


rule all:
    """The full reproduction. Each suite of the config is a target too."""
    default_target: not PLAN.own_suites
    input:
        suite_targets("demo", "paper"),


if PLAN.own_suites:

    rule own_suites:
        """With no target, a config that adds suites runs those, and not days of the full reproduction."""
        default_target: True
        input:
            suite_targets(*PLAN.own_suites),


onstart:
    RUN.start(log)


onsuccess:
    STEPS.accept_touched()

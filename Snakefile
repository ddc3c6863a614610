# Reproduces HCMF (Dong et al., 2019) and Robust Late Fusion (Ye et al., 2012). See docs/reproducing.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.14")

ROOT = Path(workflow.basedir)


configfile: ROOT / "workflow" / "networks.yaml"
configfile: ROOT / "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/classifiers.smk"
include: "workflow/rules/fusion.smk"
include: "workflow/rules/synthetic.smk"
include: "workflow/rules/ranking.smk"
include: "workflow/rules/report.smk"


rule all:
    """The full reproduction. Each suite of config.yaml is a target too."""
    default_target: True
    input:
        suite_targets("demo", "paper"),


onerror:
    report_what_finished()

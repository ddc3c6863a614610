# How the rules of report.smk find their inputs and params.

from latefusion.pipeline.planning.fingerprint import PACKAGE
from latefusion.pipeline.planning.suite_description import describe_sources, describe_suite


def measurements_of(suite, only=None):
    experiments = suite.experiments.items()
    listed = [
        (experiment, key) for experiment, keys in experiments for key in keys if only in (None, experiment)
    ]
    return [path(measurement(experiment, key), suite=suite.name) for experiment, key in listed]


def content_files(suite):
    return [str(RESULTS / suite.name / file) for c in contents_of(suite.experiments) for file in c.files]


def manifests_of(suite):
    runs = [*suite.ranking.values(), *(run for run in suite.ensembles.values() if "predictions" not in run)]
    datasets = dict.fromkeys([*suite.views, *suite.networks, *(run["dataset"] for run in runs)])
    return [path(MANIFEST, dataset=dataset) for dataset in datasets]


def suite_targets(*names):
    """Asking for the measurements too makes a later run fill in what an earlier one could not."""

    def targets(wildcards):
        try:
            suites = PLAN.runnable(names)
        except InputError as error:
            refuse(error)
        return [
            file
            for suite in suites
            for file in [*measurements_of(suite), *content_files(suite), path(REPORT, suite=suite.name)]
        ]

    return targets


def content_groups():
    groups = {}
    for content in contents_of(EXPERIMENTS):
        groups.setdefault((content.kind, content.experiment), []).append(content)
    return groups


def content_inputs(experiment):
    def measurements(wildcards):
        suite = suite_of(wildcards)
        if experiment and experiment not in suite.experiments:
            refuse(f"The suite {suite.name} has no {experiment} experiment, and so no such table or figure.")
        return measurements_of(suite, experiment)

    return measurements


def content_outputs(content):
    """Its files. Snakemake's own report shows the first."""
    first, *others = (str(RESULTS / "{suite}" / file) for file in content.files)
    labels = {"Name": content.name, "What it shows": content.caption}
    return [report(first, category="{suite}", subcategory=content.kind.capitalize(), labels=labels), *others]


def content_params(contents):
    modules = ["pipeline.report.rendering", *(content.module for content in contents)]
    modules += ["pipeline.report.figures.saving"] if contents[0].kind == "figures" else []
    return lambda wildcards: [fingerprint(*modules), *(content.caption for content in contents)]


def description_of(wildcards):
    return describe_suite(PLAN, suite_of(wildcards))


def published_suite():
    suite = PLAN.suites[config["publish"]]
    if suite.narrowed:
        refuse(f"A narrowed run cannot be published. Leave out datasets={','.join(suite.narrowed)}.")
    return suite


def report_what_finished():
    from latefusion.pipeline.report.partial_report import write_partial_report

    print(write_partial_report(workflow.dag, LOGS / "failures.txt"), file=sys.stderr, flush=True)

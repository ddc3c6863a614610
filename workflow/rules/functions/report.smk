# How the rules of report.smk find their inputs and params.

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
    runs = [*suite.ranking.values(), *(run for run in suite.ensembles.values() if "networks" in run)]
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


def content_inputs(kind):
    return lambda wildcards: measurements_of(
        suite_of(wildcards), find_content(kind, wildcards.name).experiment
    )


def content_params(kind):
    def params(wildcards):
        content = find_content(kind, wildcards.name)
        code = fingerprint("pipeline.report.rendering", content.module)
        if kind == "figures":
            code += fingerprint("pipeline.report.figures.saving")
        return {"caption": content.caption, "code": code}

    return params


def description_of(wildcards):
    return describe_suite(PLAN, suite_of(wildcards))


def names_of(kind):
    return one_of(content.name for content in contents_of(EXPERIMENTS) if content.kind == kind)


def published_suite():
    suite = PLAN.suites[config["publish"]]
    if suite.narrowed:
        refuse(f"A narrowed run cannot be published. Leave out datasets={','.join(suite.narrowed)}.")
    return suite


def report_what_finished():
    from latefusion.pipeline.report.partial_report import write_partial_report

    print(write_partial_report(workflow.dag), file=sys.stderr, flush=True)

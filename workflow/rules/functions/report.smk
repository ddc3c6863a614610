# How the rules of report.smk find their inputs and params.

from latefusion.pipeline.planning.outline import background, outline


def measurements_of(suite, only=None):
    experiments = suite.experiments.items()
    listed = [
        (experiment, key) for experiment, keys in experiments for key in keys if only in (None, experiment)
    ]
    return [path(measurement(experiment, key), suite=suite.name) for experiment, key in listed]


def exhibit_files(suite):
    exhibits = exhibits_of(suite.experiments)
    return [
        str(RESULTS / suite.name / e.kind / f"{e.name}.{suffix}") for e in exhibits for suffix in e.suffixes
    ]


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
            for file in [*measurements_of(suite), *exhibit_files(suite), path(REPORT, suite=suite.name)]
        ]

    return targets


def exhibit_inputs(kind):
    return lambda wildcards: measurements_of(
        suite_of(wildcards), find_exhibit(kind, wildcards.name).experiment
    )


def exhibit_params(kind):
    def params(wildcards):
        exhibit = find_exhibit(kind, wildcards.name)
        code = fingerprint("pipeline.report.rendering", exhibit.module)
        if kind == "figures":
            code += fingerprint("pipeline.report.figures.rendering")
        return {"kind": kind, "name": exhibit.name, "caption": exhibit.caption, "code": code}

    return params


def outline_of(wildcards):
    return outline(PLAN, suite_of(wildcards))


def names_of(kind):
    return one_of(exhibit.name for exhibit in exhibits_of(EXPERIMENTS) if exhibit.kind == kind)


def published_suite():
    suite = PLAN.suites[config["publish"]]
    if suite.narrowed:
        refuse(f"A narrowed run cannot be published. Leave out datasets={','.join(suite.narrowed)}.")
    return suite


def report_what_finished():
    from latefusion.pipeline.report.partial_report import salvage

    print(salvage(workflow.dag), file=sys.stderr, flush=True)

# Tables, figures, the report and publishing; and a target for each suite.

from latefusion.pipeline.planning.outline import background, outline

TABLE = RESULTS / "{suite}/tables/{name}"
FIGURE = RESULTS / "{suite}/figures/{name}"
REPORT = RESULTS / "{suite}/report.html"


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
        code = fingerprint("pipeline.reporting.rendering", exhibit.module)
        if kind == "figures":
            code += fingerprint("pipeline.figures.rendering")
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
    from latefusion.pipeline.reporting.salvage import salvage

    print(salvage(workflow.dag), file=sys.stderr, flush=True)


rule render_table:
    """One table, as CSV, Markdown and LaTeX."""
    input:
        measurements=exhibit_inputs("tables"),
    output:
        report(f"{TABLE}.csv", caption="../report/exhibit.rst", category="{suite}", subcategory="Tables"),
        f"{TABLE}.md",
        f"{TABLE}.tex",
    log:
        LOGS / "render_table/{suite}/{name}.log",
    wildcard_constraints:
        name=names_of("tables"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(600, per_input_gb=20_000),
        runtime=request(3, per_input_gb=20),
    params:
        exhibit=exhibit_params("tables"),
        outline=outline_of,
    script:
        "../scripts/render.py"


use rule render_table as render_figure with:
    input:
        measurements=exhibit_inputs("figures"),
    output:
        report(f"{FIGURE}.png", caption="../report/exhibit.rst", category="{suite}", subcategory="Figures"),
        f"{FIGURE}.pdf",
    log:
        LOGS / "render_figure/{suite}/{name}.log",
    wildcard_constraints:
        name=names_of("figures"),
    localrule: True
    params:
        exhibit=exhibit_params("figures"),
        outline=outline_of,


rule write_report:
    """One self-contained page: verdicts, tables, figures, caveats and provenance."""
    input:
        measurements=lambda wildcards: measurements_of(suite_of(wildcards)),
        exhibits=lambda wildcards: exhibit_files(suite_of(wildcards)),
        manifests=lambda wildcards: manifests_of(suite_of(wildcards)),
        template=str(ROOT / "workflow" / "report" / "report.html.jinja"),
    output:
        page=REPORT,
    log:
        LOGS / "write_report/{suite}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(600, per_input_gb=20_000),
        runtime=request(3, per_input_gb=20),
    params:
        outline=outline_of,
        background=lambda wildcards: background(PLAN, suite_of(wildcards)),
        settings=lambda wildcards: PLAN.settings_of(wildcards.suite),
        code=fingerprint("pipeline.reporting.report"),
    script:
        "../scripts/write_report.py"


rule publish:
    """Copy the tables and figures of the suite named by `publish` to results/published/."""
    input:
        measurements=lambda wildcards: measurements_of(published_suite()),
        exhibits=lambda wildcards: exhibit_files(published_suite()),
        manifests=lambda wildcards: manifests_of(published_suite()),
    # It declares no output: the copies are committed, and must not pass for finished work in a fresh clone.
    log:
        LOGS / "publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(600),
        runtime=request(3),
    params:
        outline=lambda wildcards: outline(PLAN, published_suite()),
        background=lambda wildcards: background(PLAN, published_suite()),
        folder=lambda wildcards: str(RESULTS / "published" / config["publish"]),
    script:
        "../scripts/publish.py"


for suite_name in PLAN.suites:

    rule:
        name:
            suite_name
        input:
            suite_targets(suite_name),

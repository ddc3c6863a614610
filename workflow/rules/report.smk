# Tables, figures, the report and publishing; and a target for each suite.


include: "functions/report.smk"


REPORT = RESULTS / "{suite}/report.html"
PAGE_FILES = [file for file in (PACKAGE / "pages").iterdir() if file.suffix in (".css", ".jinja")]


# A job for each experiment's tables, and one for its figures. So a table waits for no other experiment.
for (kind, experiment), contents in content_groups().items():

    rule:
        name:
            f"render_{experiment or 'verdict'}_{kind}"
        input:
            measurements=content_inputs(experiment),
        output:
            [output for content in contents for output in content_outputs(content)],
        log:
            LOGS / f"render_{experiment or 'verdict'}_{kind}" / "{suite}.log",
        benchmark:
            BENCHMARKS / f"render_{experiment or 'verdict'}_{kind}" / "{suite}.tsv"
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=megabytes(400, per_input_gb=13_000),
            runtime=minutes(1, per_input_gb=7),
        params:
            contents=content_params(contents),
            description=description_of,
        script:
            "../scripts/render.py"


rule write_report:
    """One self-contained page: the headline, verdicts, tables, figures, caveats and provenance."""
    input:
        measurements=lambda wildcards: measurements_of(suite_of(wildcards)),
        contents=lambda wildcards: content_files(suite_of(wildcards)),
        manifests=lambda wildcards: manifests_of(suite_of(wildcards)),
        template=str(ROOT / "workflow" / "report" / "report.html.jinja"),
        look=sorted(map(str, PAGE_FILES)),
    output:
        page=REPORT,
    log:
        LOGS / "write_report/{suite}.log",
    benchmark:
        BENCHMARKS / "write_report/{suite}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_input_gb=13_000),
        runtime=minutes(1, per_input_gb=7),
    params:
        description=description_of,
        sources=lambda wildcards: describe_sources(PLAN, suite_of(wildcards)),
        settings=lambda wildcards: PLAN.settings_of(wildcards.suite),
        code=fingerprint("pipeline.report.page"),
    script:
        "../scripts/write_report.py"


rule publish:
    """Copy the report, tables and figures of the suite named by `publish` to results/published/."""
    input:
        measurements=lambda wildcards: measurements_of(published_suite()),
        contents=lambda wildcards: content_files(published_suite()),
        manifests=lambda wildcards: manifests_of(published_suite()),
        page=lambda wildcards: path(REPORT, suite=published_suite().name),
    # It declares no output: the copies are committed, and must not pass for finished work in a fresh clone.
    # Nor a benchmark, whose file would make a second `publish` seem done.
    log:
        LOGS / "publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400),
        runtime=minutes(1),
    params:
        description=lambda wildcards: describe_suite(PLAN, published_suite()),
        sources=lambda wildcards: describe_sources(PLAN, published_suite()),
        folder=lambda wildcards: str(RESULTS / "published" / config["publish"]),
    script:
        "../scripts/publish.py"


for suite_name in PLAN.suites:

    rule:
        name:
            suite_name
        input:
            suite_targets(suite_name),

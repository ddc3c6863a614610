# Tables, figures, the report and publishing; and a target for each suite.

# One job draws all of an experiment's tables and figures, so none waits for another experiment.
for experiment_name in PLAN.experiments:
    render = partial(reports.render, experiment=experiment_name)

    rule:
        name:
            f"render_{experiment_name}"
        input:
            STEPS.inputs(render),
        output:
            shown_files(experiment_name),
        log:
            LOGS / f"render_{experiment_name}" / "{suite}.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **STEPS.requests(render),
        params:
            STEPS.call(render),
        script:
            "../scripts/run_job.py"


rule write_report:
    """One self-contained page: the verdicts, tables, figures, caveats and provenance."""
    input:
        STEPS.inputs(reports.write_report),
    output:
        [RESULTS / path for path in reports.PAGES.values()],
    log:
        LOGS / "write_report/{suite}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(reports.write_report),
    params:
        STEPS.call(reports.write_report),
    script:
        "../scripts/run_job.py"


rule publish:
    """Copy the report, tables and figures of the suite named by `publish` to results/published/."""
    input:
        STEPS.inputs(reports.publish),
    # It declares no output: the copies are committed, and must not pass for finished work in a fresh clone.
    log:
        LOGS / "publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(reports.publish),
    params:
        STEPS.call(reports.publish),
    script:
        "../scripts/run_job.py"


for suite_name in PLAN.suites:

    rule:
        name:
            suite_name
        input:
            suite_targets(suite_name),

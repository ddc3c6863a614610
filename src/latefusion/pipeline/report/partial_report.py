"""After a failed run: write the tables, figures and report from what finished, and say what did not."""

from pathlib import Path
from typing import Any

from latefusion.pipeline.fusion.evaluator import evaluate
from latefusion.pipeline.job import describe, failure_cause
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.page import write_report
from latefusion.pipeline.report.rendering import render

Job = Any  # Snakemake's


def write_partial_report(dag: Any) -> str:
    """Render what Snakemake's `dag` left unfinished, and return the one message for the user."""
    unfinished = set(dag.needrun_jobs())
    causes = _root_causes(dag, unfinished)
    not_run = {str(path): _briefly(causes[job]) for job in unfinished for path in job.output}
    faults = sorted({cause for found in causes.values() for cause in found})
    blocked = [job for job in unfinished if unfinished & set(dag.dependencies[job])]

    substitutes: dict[str, Measurement | str] = dict(not_run)
    written = set()
    for rule in ("evaluate", "render_table", "render_figure", "write_report"):
        for job in (job for job in blocked if job.rule.name == rule):
            try:
                if rule != "evaluate":
                    dag.workflow.persistence.started(job)  # so that no later run takes them for finished
                if rule == "evaluate":
                    if not not_run.keys() & {job.input.manifest, *job.input.splits}:
                        substitutes[str(job.output.measurement)] = evaluate(job.input, job.params, not_run)
                elif rule == "write_report":
                    write_report(job.input, job.params, job.output.page, substitutes)
                else:
                    render(job.params.description, job.input.measurements, job.output, substitutes)
                    written.add(str(Path(job.output[0]).parents[1]))
            except Exception as error:  # the closing message matters more than any one table
                faults.append((rule, describe(error)))

    # An older measurement must not pass for this run's.
    for job in unfinished:
        if measurement := job.output.get("measurement"):
            Path(measurement).unlink(missing_ok=True)

    lines = ["", "Not everything could be made:", *dict.fromkeys(f"- {cause}" for _, cause in faults)]
    if written:
        lines.append(f'The tables under {" and ".join(sorted(written))} mark the gaps "not run".')
    return "\n".join([*lines, "Once that is mended, the same command makes only what is missing.", ""])


def _root_causes(dag: Any, unfinished: set[Job]) -> dict[Job, set[tuple[str, str]]]:
    """For each unfinished job, the rule and cause of every failure upstream of it, or of its own."""
    causes: dict[Job, set[tuple[str, str]]] = {}

    def find(job: Job) -> set[tuple[str, str]]:
        if job not in causes:
            blockers = unfinished & set(dag.dependencies[job])
            causes[job] = (
                set().union(*map(find, blockers))
                if blockers
                else {(job.rule.name, _own_cause(job, unfinished))}
            )
        return causes[job]

    for job in unfinished:
        find(job)
    return causes


def _own_cause(job: Job, unfinished: set[Job]) -> str:
    # On a cluster, one job's failure stops the rest of its group before they start.
    group = [other for other in unfinished if job.group is not None and other.group == job.group]
    logged = (failure_cause(member.log[0]) for member in [job, *group] if member.log)
    name = " ".join([job.rule.name, *job.wildcards])
    return next(filter(None, logged), None) or (
        f"The job {name} was killed or never started. If it ran out of memory or time, give it more "
        "with --set-resources."
    )


def _briefly(causes: set[tuple[str, str]]) -> str:
    first = min(causes)[1]
    return first if len(causes) == 1 else f"{first} (One of {len(causes)} causes.)"

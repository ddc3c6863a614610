"""After a failed run: write the tables, figures and report from what finished, and say what did not."""

import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

from latefusion.atomic import write_text
from latefusion.pipeline.fusion.evaluator import evaluate
from latefusion.pipeline.job import describe, failure_cause
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.page import write_report
from latefusion.pipeline.report.rendering import render

Job = Any  # Snakemake's

MOST_DOWNLOADS, MOST_CAUSES = 2, 10  # that are listed one by one


def write_partial_report(dag: Any, details: Path) -> str:
    """Render what Snakemake's `dag` left unfinished, and return the one message for the user.

    The file `details` gets every cause in full.
    """
    unfinished = set(dag.needrun_jobs())
    causes = _root_causes(dag, unfinished)
    not_run = {str(path): _briefly(causes[job]) for job in unfinished for path in job.output}
    faults = sorted({cause for found in causes.values() for cause in found})
    blocked = [job for job in unfinished if unfinished & set(dag.dependencies[job])]

    substitutes: dict[str, Measurement | str] = dict(not_run)
    written = set()
    for rule in ("evaluate", "render", "write_report"):
        for job in (job for job in blocked if _stage(job) == rule):
            try:
                if rule != "evaluate":
                    dag.workflow.persistence.started(job)  # so that no later run takes them for finished
                if rule == "evaluate":
                    if not not_run.keys() & {job.input.manifest, *job.input.splits}:
                        substitutes[str(job.output.measurement)] = evaluate(
                            job.input, job.params.settings, not_run
                        )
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

    with suppress(OSError):  # the disk may be full
        write_text(details, "".join(f"{rule}: {cause}\n\n" for rule, cause in faults))
    lines = ["", "Not everything could be made:", *list_faults(faults, details)]
    if written:
        lines.append(f'The results under {" and ".join(sorted(written))} mark the gaps "not run".')
    return "\n".join([*lines, "Once that is mended, the same command makes only what is missing.", ""])


def list_faults(faults: list[tuple[str, str]], details: Path) -> list[str]:
    """Each rule's cause as a line. Many failed downloads, as with no network, are one short paragraph."""
    downloads = [rule for rule, _ in faults if rule.startswith("fetch_")]
    together = len(downloads) > MOST_DOWNLOADS
    causes = list(dict.fromkeys(cause for rule, cause in faults if not (together and rule in downloads)))
    lines = [f"- {cause}" for cause in causes[:MOST_CAUSES]]
    if len(causes) > MOST_CAUSES:
        lines.append(f"- {len(causes) - MOST_CAUSES} more causes are in {details}.")
    if together:
        paragraph = (
            f"- {len(downloads)} datasets or weight files could not be fetched. Check the network, or put "
            f"copies in a folder and add --config data_dir=FOLDER. {details} has the cause, the addresses "
            "and the place in that folder for each."
        )
        lines.insert(0, textwrap.fill(paragraph, 100, subsequent_indent="  ", break_long_words=False))
    return lines


def _stage(job: Job) -> str:
    return "render" if job.rule.name.startswith("render_") else str(job.rule.name)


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

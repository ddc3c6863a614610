"""What a run prints: its plan, its progress, each failure, and a summary. Snakemake's log keeps the rest."""

import logging
import os
import sys
import textwrap
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from latefusion.pipeline.job import BRIEF_VARIABLE, failure_cause, latest_progress, logged_warning

WIDTH = 100
STEPS = 20  # lines of progress in a run, besides one for each silent spell
SILENT_SECONDS = 60
MOST_FAILURES = {"download": 2, "job": 10}  # shown as they happen; the closing message has them all
MOST_WARNINGS = 5  # the report has them all
NO_CAUSE = "It was killed, or could not start."
KEPT_NOTICES = ("Creating conda", "Trying to restart", "Terminating", "Will exit")
# How Snakemake repeats that a job failed.
REPEATED_ERRORS = ("CalledProcessError", "Exiting because a job", "At least one job did not complete")


def take_over_console(workflow: Any) -> None:
    """Filter what Snakemake prints in a real run, unless the user asked for more or for less."""
    output = workflow.output_settings
    if workflow.is_main_process and workflow.modifier.is_main_snakefile() and not output.verbose:
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler" and not output.quiet:
                handler.addFilter(Console(workflow))
                os.environ[BRIEF_VARIABLE] = "1"


def show_plan(workflow: Any, own_suites: list[str], log: Iterable[str]) -> None:
    if workflow.output_settings.quiet:
        return
    counts = Counter(job.rule.name for job in workflow.dag.needrun_jobs())
    if "own_suites" in counts:
        say(f"With no target, your own suites run: {', '.join(own_suites)}. `all` is the full reproduction.")
    if "all" in counts:
        say(
            "This is the full reproduction. It downloads 15 GB and takes days on a CPU. To run less, press "
            "Ctrl-C and name a suite, such as demo."
        )
    work = Counter[str]()
    for name, count in counts.items():
        work["render" if name.startswith("render_") else name] += count
    parts = ", ".join(f"{count:,} {name}" for name, count in work.most_common(6))
    say(f"Plan: {work.total():,} jobs ({parts}{', ...' if len(work) > 6 else ''}).")
    for path in log:
        print(f"Snakemake's full output: {os.path.relpath(path)} (or add --verbose)", file=sys.stderr)


def show_summary(workflow: Any) -> None:
    """Each report's headline and path, or else the files that were asked for."""
    if workflow.output_settings.quiet:
        return
    pages = sorted(Path(job.output.page) for job in workflow.dag.jobs if job.rule.name == "write_report")
    for page in pages:
        summary = page.with_name("summary.txt")
        if summary.is_file():
            print(f"\n{summary.read_text(encoding='utf-8').rstrip()}", file=sys.stderr)
        print(f"\nReport: {page.absolute()}", file=sys.stderr)
    if not pages:
        made = [str(file) for job in workflow.dag.targetjobs for file in job.output]
        say(f"Done: {', '.join(made[:3])}{' and more' if len(made) > 3 else ''}" if made else "Done.")


def say(text: str) -> None:
    wrapped = textwrap.fill(
        text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    print(wrapped, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Counts jobs, and estimates the time left from how long each rule's jobs have taken."""

    def __init__(self, counts: dict[str, int], now: float) -> None:
        self.waiting = Counter(counts)
        self.total, self.start = self.waiting.total(), now
        self.running: dict[int, tuple[str, float]] = {}
        self.taken: dict[str, list[float]] = defaultdict(list)

    @property
    def done(self) -> int:
        return sum(map(len, self.taken.values()))

    def started(self, job: int, rule: str, now: float) -> None:
        self.running[job] = rule, now

    def ended(self, job: int, now: float, *, failed: bool = False) -> None:
        if job in self.running:
            rule, start = self.running.pop(job)
            if not failed:
                self.waiting[rule] -= 1
                self.taken[rule].append(now - start)

    def seconds_left(self, now: float) -> float | None:
        finished = [seconds for taken in self.taken.values() for seconds in taken]
        if len(finished) < 5 or not sum(finished):
            return None
        usual = {rule: fmean(self.taken.get(rule) or finished) for rule in self.waiting}
        spent = [(now - start, usual.get(rule, 0)) for rule, start in self.running.values()]
        work = sum(usual[rule] * count for rule, count in self.waiting.items()) - sum(map(min, spent))
        jobs_at_once = (sum(finished) + sum(seconds for seconds, _ in spent)) / (now - self.start)
        return max(work, 0) / jobs_at_once

    def line(self, now: float) -> str:
        left = self.seconds_left(now) if self.done < self.total else None
        estimate = "" if left is None else f", {self._hedged(left, now)}"
        return f"{self.done:,} of {self.total:,} jobs done in {duration(now - self.start)}{estimate}"

    def _hedged(self, left: float, now: float) -> str:
        """Snakemake starts a rule's largest jobs first, so the first few say little about the rest."""
        at_overall_pace = (now - self.start) * (self.total - self.done) / self.done
        if left > 2 * at_overall_pace:
            return f"{duration(at_overall_pace)} to {duration(left)} left"
        untimed = sum(count for rule, count in self.waiting.items() if rule not in self.taken)
        return f"about {duration(left)} left{', maybe more' if 2 * untimed > self.waiting.total() else ''}"


class Console(logging.Filter):
    """Keeps Snakemake's records from the screen, and prints a few lines of its own from them."""

    def __init__(self, workflow: Any) -> None:
        super().__init__()
        self.workflow = workflow
        self.progress = Progress({}, time.monotonic())
        self.jobs: dict[int, tuple[str, list[str]]] = {}  # the name and logs of those that are running
        self.failures, self.warnings = Counter[str](), 0
        self.shown, self.lock = time.monotonic(), threading.Lock()

    def filter(self, record: Any) -> bool:
        event, text = getattr(record, "event", None), str(record.msg)
        if self.workflow.executor_plugin is None or self.workflow.dryrun:
            return event != "workflow_started" and not text.startswith("Assuming unrestricted")
        with self.lock:
            if event == "run_info":
                counts = {rule: count for rule, count in record.stats.items() if rule != "total"}
                self.progress = Progress(counts, time.monotonic())
                threading.Thread(target=self._break_silences, daemon=True).start()
            elif event == "job_info":
                self.progress.started(record.jobid, record.rule_name, time.monotonic())
                name = " ".join(filter(None, [record.rule_name, *record.wildcards.values()]))
                self.jobs[record.jobid] = name, record.log
            elif event == "job_finished":
                self._finished(record.job_id)
            elif event == "job_error":
                self._failed(record)
            elif text.startswith("Nothing to be done"):
                say("Nothing to be done: all is up to date.")
                show_summary(self.workflow)
            elif record.levelno > logging.INFO:
                return event != "group_error" and not any(error in text for error in REPEATED_ERRORS)
        return text.startswith(KEPT_NOTICES)

    def _finished(self, job: int) -> None:
        name, logs = self.jobs.pop(job, ("", []))
        for warning in filter(None, map(logged_warning, logs)):
            self.warnings += 1
            if self.warnings <= MOST_WARNINGS:
                self._show(f"Warning: {name}. {textwrap.shorten(warning, 3 * WIDTH, placeholder=' ...')}")
        self.progress.ended(job, time.monotonic())
        done, total = self.progress.done, max(self.progress.total, 1)
        if done * STEPS // total > (done - 1) * STEPS // total:
            self._show(self.progress.line(time.monotonic()))

    def _failed(self, record: Any) -> None:
        if record.jobid not in self.jobs:  # Snakemake tells each failure twice
            return
        name, logs = self.jobs.pop(record.jobid)
        self.progress.ended(record.jobid, time.monotonic(), failed=True)
        kind = "download" if record.rule_name.startswith("fetch_") else "job"
        self.failures[kind] += 1
        if self.failures[kind] <= MOST_FAILURES[kind]:
            cause = next(filter(None, map(failure_cause, logs)), None) or record.rule_msg or NO_CAUSE
            self._show(f"Failed: {name}. {textwrap.shorten(cause, 3 * WIDTH, placeholder=' ...')}")
        elif self.failures[kind] == MOST_FAILURES[kind] + 1:
            self._show(f"More {kind}s failed. The closing message has them all.")

    def _break_silences(self) -> None:
        while True:
            time.sleep(max(self.shown + SILENT_SECONDS - time.monotonic(), 1))
            with self.lock:
                if self.jobs and time.monotonic() >= self.shown + SILENT_SECONDS:
                    name, logs = next(iter(self.jobs.values()))  # the one that has run longest
                    detail = next((f" ({line})" for line in map(latest_progress, logs) if line), "")
                    self._show(f"{self.progress.line(time.monotonic())}; running {name}{detail}")

    def _show(self, text: str) -> None:
        self.shown = time.monotonic()
        say(text)

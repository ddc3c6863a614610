"""A run's few lines: its plan, its progress, each failure, and a closing message."""

import logging
import os
import sys
import textwrap
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn

from latefusion.pipeline.console.failures import Fault
from latefusion.pipeline.console.progress import Progress
from latefusion.pipeline.job import INTERRUPTED, failure_cause, latest_progress, logged_warning

WIDTH = 100
STEPS = 20  # lines of progress in a run, besides one for each silent spell
SILENT_SECONDS = 60
CLOCKS_APART = 2  # seconds, between this machine and the one that dates a log
MOST_FAILURES = {"download": 2, "job": 10}  # shown as they happen; the closing message has them all
MOST_WARNINGS = 5  # the report has them all
NO_CAUSE = "It was killed. If it ran out of memory or time, give it more with --set-resources."
# What Snakemake raises to repeat that a job has failed.
ECHOES = (None, "RuleException", "WorkflowError")


def say(text: str) -> None:
    wrapped = textwrap.fill(
        text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    print(wrapped, file=sys.stderr, flush=True)


class Screen:
    """Follows the events of a run. If `brief`, it prints a few lines of its own in place of Snakemake's."""

    def __init__(self, *, brief: bool, show_failed_logs: bool = False) -> None:
        self.brief, self.show_failed_logs = brief, show_failed_logs
        self.started = self.on_cluster = self.erred = self.interrupted = self.unknown_target = False
        self.planned = threading.Event()
        self.progress = Progress({}, time.monotonic())
        self.running: dict[int, tuple[str, list[str], float]] = {}  # each job's name, logs and start
        self.faults: dict[int, Fault] = {}
        self.close: Callable[[], None] = lambda: None
        self.notices: list[str] = []  # Snakemake's plain messages
        self._told = Counter[str]()
        self._shown, self._lock = time.monotonic(), threading.Lock()

    def passes(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        with self._lock:
            if event == "workflow_started":  # and so this is no --report, --lint or --dag
                self.started = True
                threading.Thread(target=self._break_silences, daemon=True).start()
                return False  # Snakemake's log keeps its banner
            elif event == "resources_info":
                self.on_cluster |= hasattr(record, "nodes")
            elif event == "run_info":
                counts = {rule: count for rule, count in record.stats.items() if rule != "total"}
                self.progress = Progress(counts, time.monotonic())
                self.planned.set()
            elif event == "job_info":
                self._begun(record)
            elif event == "job_finished":
                self._finished(record.job_id)
            elif event == "job_error":
                self._failed(record)
                return self.show_failed_logs or not self.brief
            elif record.levelno >= logging.ERROR:
                self.erred, exception = True, getattr(record, "exception", None)
                self.unknown_target |= exception == "MissingRuleException"
                after_a_job = self.faults or (self.running and event == "error")
                return not (self.brief and after_a_job and exception in ECHOES)
            elif record.levelno == logging.INFO and event is None:
                self.notices.append(record.getMessage())
        return not self.brief or record.levelno > logging.INFO

    def interrupt(self, *_: object) -> NoReturn:
        """The handler of Ctrl-C. Snakemake tells of the jobs that it ends as if they had failed."""
        self.interrupted = True
        raise KeyboardInterrupt

    def show_plan(self, own_suites: list[str], logs: Iterable[str]) -> None:
        counts = self.progress.waiting
        if "own_suites" in counts:
            names = ", ".join(own_suites)
            say(f"With no target, your own suites run: {names}. `all` is the full reproduction.")
        if "all" in counts:
            say(
                "This is the full reproduction. It downloads 15 GB and takes days on a CPU. To run less, "
                "press Ctrl-C and name a suite, such as demo."
            )
        parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common(6))
        jobs = "1 job" if counts.total() == 1 else f"{counts.total():,} jobs"
        say(f"Plan: {jobs} ({parts}{', ...' if len(counts) > 6 else ''}).")
        for path in logs:
            print(f"Snakemake's full output: {os.path.relpath(path)} (or add --verbose)", file=sys.stderr)

    def _begun(self, record: Any) -> None:
        name = " ".join(filter(None, [record.rule_name, *record.wildcards.values()]))
        if self.faults.pop(record.jobid, None):
            self._show(f"Trying again: {name}.")
        self.progress.started(record.jobid, record.rule_name, time.monotonic())
        self.running[record.jobid] = name, record.log, record.created

    def _finished(self, job: int) -> None:
        name, logs, _ = self.running.pop(job, ("", [], 0))
        for warning in filter(None, map(logged_warning, logs)):
            self._told["warning"] += 1
            if self._told["warning"] <= MOST_WARNINGS:
                self._show(f"Warning: {name}. {_shortened(warning)}")
        self.progress.ended(job, time.monotonic())
        done, total = self.progress.done, max(self.progress.total, 1)
        if done * STEPS // total > (done - 1) * STEPS // total:
            self._show(self.progress.line(time.monotonic()))

    def _failed(self, record: Any) -> None:
        if record.jobid not in self.running:  # Snakemake tells each failure twice
            return
        name, logs, start = self.running.pop(record.jobid)
        self.progress.ended(record.jobid, time.monotonic(), failed=True)
        # A job that never started, or was killed, has only what the cluster said of it.
        own = [log for log in map(Path, logs) if log.exists() and log.stat().st_mtime > start - CLOCKS_APART]
        logged = next(filter(None, map(failure_cause, own)), None)
        reported = (record.rule_msg or NO_CAUSE).strip().split("\n    ")[0].replace("\n", " ")
        self.faults[record.jobid] = Fault(
            record.rule_name, list(record.output), logged or f"{name}: {reported}"
        )
        if self.interrupted or logged == INTERRUPTED:  # a job may hear of Ctrl-C first
            return
        kind = "download" if record.rule_name.startswith("fetch_") else "job"
        self._told[kind] += 1
        if self._told[kind] <= MOST_FAILURES[kind]:
            self._show(f"Failed: {name}. {_shortened(logged or reported)}")
        elif self._told[kind] == MOST_FAILURES[kind] + 1:
            self._show(f"More {kind}s failed. The closing message has them all.")

    def _break_silences(self) -> None:
        while True:
            time.sleep(max(self._shown + SILENT_SECONDS - time.monotonic(), 1))
            with self._lock:
                if time.monotonic() < self._shown + SILENT_SECONDS:
                    continue
                if self.running:
                    name, logs, _ = next(iter(self.running.values()))  # the one that has run longest
                    detail = next((f" ({line})" for line in map(latest_progress, logs) if line), "")
                    self._show(f"{self.progress.line(time.monotonic())}; running {name}{detail}")
                elif self.notices and not self.planned.is_set():  # as while conda builds its environment
                    self._show(self.notices[-1])

    def _show(self, text: str) -> None:
        self._shown = time.monotonic()
        if self.brief:
            say(text)


def show_results(files: list[Path]) -> None:
    """Each report's headline and path, or else the files that were asked for."""
    pages = sorted(file for file in files if file.name == "report.html" and file.exists())
    for page in pages:
        summary = page.with_name("summary.txt")
        if summary.is_file():
            print(f"\n{summary.read_text(encoding='utf-8').rstrip()}", file=sys.stderr)
        print(f"\nReport: {page.absolute()}", file=sys.stderr)
    if not pages:
        folders = list(dict.fromkeys(str(file.parent) for file in files if file.exists()))
        say(f"Done. See {', '.join(folders[:3])}{' and more' * (len(folders) > 3)}." if folders else "Done.")


def _shortened(text: str) -> str:
    return textwrap.shorten(text, 3 * WIDTH, placeholder=" ...")

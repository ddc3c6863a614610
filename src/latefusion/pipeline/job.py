"""Running one job: its call, its log, its record, and a plain message when its input is bad."""

import errno
import inspect
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from latefusion.atomic import write_text
from latefusion.errors import InputError
from latefusion.pipeline.provenance import made_here
from latefusion.pipeline.records import Records
from latefusion.progress import log as progress_log

FAILED = "FAILED: "  # starts the last entry of a failed job's log
INTERRUPTED = "A job was interrupted."
PROGRESS = "Progress: "
WARNING = "WARNING: "  # starts an entry that the run's console repeats
BRIEF_VARIABLE = "LATEFUSION_BRIEF"  # set where the run's console reads the logs, so jobs print nothing

log = logging.getLogger("latefusion")


@dataclass(frozen=True)
class Call:
    function: str  # "MODULE:FUNCTION", under `latefusion`
    output: Any
    arguments: dict[str, Any]
    # For the records:
    results_dir: str
    outputs: list[str]
    inputs: list[str]
    recipe: str


def run_job(snakemake: Any) -> None:
    with job(snakemake):
        call = Call(**snakemake.params[0])
        records, start = Records(call.results_dir), time.monotonic()
        for path in call.outputs:
            records.forget(path)
        module, _, name = call.function.partition(":")
        function = getattr(import_module(f"latefusion.{module}"), name)
        if "threads" in inspect.signature(function).parameters:
            call.arguments["threads"] = snakemake.threads
        told = function(call.output, **call.arguments) or {}
        facts = made_here() | told
        for path in call.outputs:
            records.write(path, call.recipe, call.inputs, snakemake.rule, facts)
        _write_usage(Path(call.results_dir, "cache"), Path(snakemake.log[0]), time.monotonic() - start)


def _write_usage(cache: Path, log_path: Path, seconds: float) -> None:
    """What the job used. With a rule's `benchmark`, that file's time would help decide what is current."""
    used = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    path = cache / "benchmarks" / log_path.relative_to(cache / "logs").with_suffix(".tsv")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(
        path, f"s\tmax_rss\tcpu_time\n{seconds:.2f}\t{megabytes:.0f}\t{used.ru_utime + used.ru_stime:.2f}\n"
    )


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send `log` and warnings to the job's log file. A failure ends that file with its cause."""
    path = Path(snakemake.log[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(path, "w", encoding="utf-8")
    logging.basicConfig(handlers=[file], format="%(asctime)s %(message)s", force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk must not bury its own message
    log.setLevel(logging.INFO)
    progress_log.addFilter(_mark_as_progress)
    if BRIEF_VARIABLE not in os.environ:
        progress_log.addHandler(logging.StreamHandler())
    log.info("%s started", " ".join(filter(None, [snakemake.rule, *snakemake.wildcards])))
    try:
        # What a user's method prints would bury the run's few lines.
        with redirect_stdout(file.stream if BRIEF_VARIABLE in os.environ else sys.stdout):
            yield
    except BaseException as error:  # Ctrl-C too, or a user's code that exits
        cause = describe(error)
        if not isinstance(error, InputError | OSError | KeyboardInterrupt):
            log.error(traceback.format_exc())
            cause += f" (traceback in {path})"
        log.error("%s%s", FAILED, cause)
        sys.exit(1 if BRIEF_VARIABLE in os.environ else f"{snakemake.rule}: {cause}")
    log.info("finished")


def _mark_as_progress(record: logging.LogRecord) -> bool:
    record.msg = PROGRESS + record.msg
    return True


def describe(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"The disk is full: could not write {error.filename or 'a file'}. Free some space and run again."
        )
    return f"{type(error).__name__}: {error}"


def failure_cause(log_path: str | Path) -> str | None:
    """What `job` recorded in a failed job's log."""
    return _after_last(FAILED, log_path)


def logged_warning(log_path: str | Path) -> str | None:
    found = _after_last(WARNING, log_path)
    return found and found.splitlines()[0]


def latest_progress(log_path: str | Path) -> str | None:
    found = _after_last(PROGRESS, log_path)
    return found and found.splitlines()[0]


def _after_last(mark: str, log_path: str | Path) -> str | None:
    try:
        _, found, text = Path(log_path).read_text(encoding="utf-8", errors="replace").rpartition(mark)
    except OSError:
        return None
    return text.strip() if found else None

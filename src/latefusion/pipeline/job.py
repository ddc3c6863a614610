"""What surrounds every job: its log, and a plain message when its input is bad."""

import errno
import logging
import os
import sys
import time
import traceback
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from latefusion.errors import InputError

T = TypeVar("T")

FAILED = "FAILED: "  # starts the last entry of a failed job's log
PROGRESS = "Progress: "
PROGRESS_SECONDS = 20
BRIEF_VARIABLE = "LATEFUSION_BRIEF"  # set where the run's console reads the logs, so jobs print nothing

log = logging.getLogger("latefusion")


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send `log` and warnings to the job's log file. A failure ends that file with its cause."""
    path = Path(snakemake.log[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(
        filename=path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s", force=True
    )
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk must not bury its own message
    log.setLevel(logging.INFO)
    log.info("%s started", " ".join([snakemake.rule, *snakemake.wildcards]))
    try:
        yield
    except Exception as error:
        cause = describe(error)
        if not isinstance(error, InputError | OSError):
            log.error(traceback.format_exc())
            cause += f" (traceback in {path})"
        log.error("%s%s", FAILED, cause)
        sys.exit(1 if BRIEF_VARIABLE in os.environ else f"{snakemake.rule}: {cause}")
    log.info("finished")


def describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"The disk is full: could not write {error.filename or 'a file'}. Free some space and run again."
        )
    return f"{type(error).__name__}: {error}"


def failure_cause(log_path: str | Path) -> str | None:
    """What `job` recorded in a failed job's log."""
    return _after_last(FAILED, log_path)


def latest_progress(log_path: str | Path) -> str | None:
    found = _after_last(PROGRESS, log_path)
    return found and found.splitlines()[0]


def _after_last(mark: str, log_path: str | Path) -> str | None:
    try:
        _, found, text = Path(log_path).read_text(encoding="utf-8", errors="replace").rpartition(mark)
    except OSError:
        return None
    return text.strip() if found else None


def progress(steps: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps`, with a line in the log and on the console now and then. Short jobs stay silent."""
    total = len(steps) if total is None and isinstance(steps, Sized) else total
    start = shown = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        now = time.monotonic()
        if now - shown >= PROGRESS_SECONDS and done != total:
            shown = now
            left = f" of {total:,}, about {(now - start) / done * (total - done):.0f} s left" if total else ""
            log.info("%s%s: %s%s", PROGRESS, what, done, left)
            if BRIEF_VARIABLE not in os.environ:
                print(f"{what}: {done:,}{left}", file=sys.stderr, flush=True)
